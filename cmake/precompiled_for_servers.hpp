#pragma once

// What most sources of the servers, of the staff's program and of the tests need.

#include "cmake/precompiled.hpp"
#include "common/link/server_link.hpp"
#include "common/net/router.hpp"
#include "common/protocol/staff_messages.hpp"
#include "common/server/admission/admission.hpp"
#include "common/server/database/database.hpp"
#include "common/server/folder/server_folder.hpp"
#include "common/server/journal/journal.hpp"
#include "common/server/peers/peers.hpp"
#include "common/server/store/blob_store.hpp"

#pragma once

#include "common/server/app/serve.hpp"

namespace foldpost {

/// Wires a work server, which owns projects and is the origin of their units.
ServerProgram work_server_program();

}  // namespace foldpost

#pragma once

#include "common/records/project_note.hpp"

namespace foldpost {

/// From the text of a PDB file: the backbones and what is bound to them or, with no backbone,
/// atoms.
ProjectPicture picture_of_molecule(std::string_view pdb);

}  // namespace foldpost

#pragma once

#include <string>
#include <vector>

namespace foldpost {

using Row = std::vector<std::string>;

/// Prints rows under the headings in the first. The first `text_columns` and any column with no
/// heading are set left, and the others right.
void print_columns(const std::vector<Row>& rows, std::size_t text_columns = 1);

}  // namespace foldpost

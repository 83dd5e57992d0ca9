#pragma once

#include <string>
#include <vector>

namespace foldpost {

using Row = std::vector<std::string>;

/// Prints rows under the headings in the first. Text is set left, and figures right.
void print_columns(const std::vector<Row>& rows, std::size_t text_columns = 1,
                   bool ends_with_text = false);

}  // namespace foldpost

#pragma once

namespace foldpost {

/// With seccomp, takes the network from this process, with every way to act on other processes and
/// those ways to change a file that Landlock does not see.
void restrict_system_calls();

}  // namespace foldpost

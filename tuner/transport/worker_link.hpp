// Starting a worker, here or at the far end of a connection, and asking it one thing.
#pragma once

#include <string>
#include <vector>

#include "support/process.hpp"
#include "worker/protocol.hpp"

namespace gemmsmith {

using Command = std::vector<std::string>;

/// For starting a driver and for making a problem's data, which say nothing about a candidate.
inline constexpr Seconds kPreparationTimeout{120};

/// The gemmsmith-worker beside this program.
Command local_worker();

/// Throws a ProcessFailure or a Refusal.
Reply ask(Process& worker, const Request& request, const Heartbeat& heartbeat, Seconds timeout = kPreparationTimeout);

Inventory take_inventory(const Command& worker, const Heartbeat& heartbeat = {});

}  // namespace gemmsmith

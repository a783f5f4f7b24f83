// What the coordinator and a worker say to each other: one JSON object a line, and one reply to each request.
//
//   {"op": "devices"}                                      -> {"protocol", "backends", "cores", "devices": [...]}
//   {"op": "claim", "device": INDEX}                       -> {"claimed": BOOL}; it lapses after a minute
//   {"op": "open", "device", "families", FLAGS...}         -> {"device": {...}}
//   {"op": "clear_cache"}                                  -> {}
//   {"op": "version", "name": BACKEND}                     -> {"version": TEXT}
//   {"op": "check"}                                        -> {"outcomes": [of a kernel that is known to be good]}
//   {"op": "check_clock"}                                  -> {"outcomes": [one, for its timestamps]}
//   {"op": "compile", "configs": [one], "problem"}         -> {"outcomes": [one]}
//   {"op": "load", "problem"}                              -> {"outcomes": [one]}
//   {"op": "measure", "configs", "problem", "sampling"}    -> {"outcomes": [one for each]}
//   {"op": "binaries", "configs": [one], "problem"}        -> {"file": [the bytes of a file with its programs]}
//
// A request that makes no sense is answered with {"error": TEXT}. A kernel's failure is an outcome, not an error.
#pragma once

#include <string>
#include <vector>

#include "core/device.hpp"
#include "core/family.hpp"
#include "core/outcome.hpp"
#include "core/precompiled.hpp"
#include "core/problem.hpp"
#include "core/timing_method.hpp"
#include "support/error.hpp"

namespace gemmsmith {

inline constexpr int kProtocolVersion = 2;

/// How to time. A round gives each configuration one sample: the mean of a series of back-to-back calls.
struct Sampling {
  int rounds = 3;          ///< with 0, it only verifies
  double round_us = 1000;  ///< a series makes enough calls to last about this long
  double cutoff_us = 0;    ///< one whose first sample is slower gets no more; 0 for no limit
  TimingMethod method = {};
  bool checks_inputs = false;                   ///< that A and B stay as they were; without rounds, also alpha and beta
  std::int64_t most_private_bytes = INT32_MAX;  ///< a build with more is `unsupported`, and does not run
};

struct Request {
  enum class Kind { devices, claim, open, clear_cache, version, check, check_clock, compile, load, measure, binaries };

  Kind kind;
  std::vector<Config> configs = {};
  Problem problem = {};
  Sampling sampling = {};
  std::size_t device = 0;
  std::vector<FamilyFiles> families = {};
  bool bypass_cache = false;      ///< the driver's own, which has no checksums
  bool quickest_context = false;  ///< of several, where they differ; see queues.hpp
  std::string name = {};
};

struct Inventory {
  std::vector<Device> devices;
  std::set<std::string> backends;  ///< that the worker was built with
  std::size_t cores = 1;
};

/// Has what its request asks for.
struct Reply {
  Inventory inventory = {};
  bool is_claimed = false;
  Device device = {};
  std::string version = {};
  Precompiled binaries = {};
  std::vector<Outcome> outcomes = {};
};

/// The worker answered with an error.
class Refusal : public Failure {
 public:
  using Failure::Failure;
};

std::string request_line(const Request& request);
/// Throws an InputError.
Request parse_request(std::string_view line);

std::string reply_line(const Reply& reply, const Request& request);
std::string error_line(const std::string& error);
/// Throws an InputError if the line is no plausible answer, or a Refusal.
Reply parse_reply(std::string_view line, const Request& request);

}  // namespace gemmsmith

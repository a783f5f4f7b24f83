// What the coordinator and a worker say to each other: one JSON object a line, and one reply to each request.
//
//   {"op": "devices"}                                      -> {"protocol", "clblast", "devices": [...]}
//   {"op": "open", "device": INDEX, "families": [...]}     -> {"device": {...}}
//   {"op": "peer", "name": NAME}                           -> {"version": TEXT}
//   {"op": "compile", "config", "problem"}                 -> {"outcomes": [one for each]}
//   {"op": "load", "problem"}                              -> {"outcomes": [one for each]}
//   {"op": "measure", "configs", "problem", "sampling"}    -> {"outcomes": [one for each]}
//
// A request that makes no sense is answered with {"error": TEXT}. A kernel's failure is an outcome, not an error.
#pragma once

namespace gemmsmith {

inline constexpr int kProtocolVersion = 1;

/// Libraries outside OpenCL. A configuration with no family and one of these texts stands for each.
inline constexpr const char* kCublas = "cublas";
inline constexpr const char* kOpenblas = "openblas";

/// How carefully to time. A round gives each contender one sample: the mean of back-to-back calls.
struct Sampling {
  int rounds = 3;
  double round_us = 1000;  ///< a round makes enough calls to last about this long
  double cutoff_us = 0;    ///< a contender whose first call is slower gets no more; 0 for no limit
};

}  // namespace gemmsmith

// Which tree serves which device: its own, else that of a relative, else the generic choice. `query` follows these
// routes and the header spells them out.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "heuristics/architecture.hpp"
#include "heuristics/model.hpp"

namespace gemmsmith {

enum class Match { device, architecture, generic, none };
std::string_view name_of(Match match);

struct Route {
  struct Stop {
    const Selector* selector;  ///< null for the generic choice
    Match match;
    bool operator==(const Stop&) const = default;
  };

  Match match = Match::generic;
  std::map<DataType, Stop> stops = {};  ///< the other data types match `none`

  bool operator==(const Route&) const = default;
};

/// The GPU models of the architectures that have a tree.
std::vector<const GpuModel*> related_models(const Model& model);

/// For a device of this name, which is of the model `gpu` unless that is null.
Route route_for(const Model& model, std::string_view device_name, const GpuModel* gpu);

struct Answer {
  Match match = Match::none;
  const Choice* choice = nullptr;      ///< null if the match is `none`
  const Selector* selector = nullptr;  ///< null also if it is `generic`
  std::vector<Step> path = {};
};

class Dispatcher {
 public:
  /// `model` must outlive it.
  Dispatcher(const Model& model, std::string device_name);

  [[nodiscard]] Answer select(const Problem& problem) const;
  /// The same, but throws an InputError instead of matching `none`.
  [[nodiscard]] Answer require(const Problem& problem) const;

 private:
  const Model& model_;
  std::string device_name_;
  Route route_;
};

}  // namespace gemmsmith

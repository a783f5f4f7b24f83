// Which tree serves which device: its own, else that of a relative, else the generic rules for its kind. `query`
// follows these routes and the header spells them out.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "gemmsmith/match.hpp"
#include "heuristics/selector/generic.hpp"

namespace gemmsmith {

struct Route {
  struct Destination {
    const TunedTree* selector;  ///< null for the generic choice
    Match match;
    bool operator==(const Destination&) const = default;
  };

  Match match = Match::generic;
  std::map<DataType, Destination> destinations = {};  ///< the other data types match `none`

  bool operator==(const Route&) const = default;
};

/// The chips of the architectures that have a tree.
std::vector<const Chip*> related_chips(const Model& model);

/// For a device of this name, whose chip is unknown if `chip` is null.
Route route_for(const Model& model, std::string_view device_name, const Chip* chip);

struct Answer {
  Match match = Match::none;
  const KernelChoice* choice = nullptr;  ///< null if the match is `none`
  const TunedTree* selector = nullptr;   ///< whose tree was walked, if any
  std::vector<Step> path = {};

  [[nodiscard]] std::string_view tuned_on() const {
    return selector != nullptr ? selector->device.name : std::string_view();
  }
};

class Dispatcher {
 public:
  /// `model` must outlive it. Given the device itself, it passes over built-in kernels whose rules that device breaks.
  Dispatcher(const Model& model, std::string_view device_name, std::optional<Device> device = {});

  [[nodiscard]] Answer select(const Problem& problem) const;
  /// All that could serve the problem, the best first: the tree's choices, the generic ones, and `scalar`.
  [[nodiscard]] std::vector<Answer> alternatives(const Problem& problem) const;
  [[nodiscard]] bool has_type(DataType dtype) const { return route_.destinations.contains(dtype); }
  /// Null if the type gets generic choices, or none.
  [[nodiscard]] const TunedTree* tree_for(DataType dtype) const;
  /// The same, but throws an InputError instead of matching `none`.
  [[nodiscard]] Answer require(const Problem& problem) const;
  /// What to tell the user of the choice, unless it rests on timings of this very device and of like transposes.
  /// Throws an InputError if the model lacks the data type.
  [[nodiscard]] std::vector<std::string> caveats(const Problem& problem) const;

 private:
  /// What the rules and the hints of a choice ask of a problem on the device.
  struct Demands {
    Expression rules{1}, hints{1};
    std::string unsupported_reason = {};
  };

  void require_type(DataType dtype) const;
  [[nodiscard]] Answer select_by_name(const Problem& problem) const;
  [[nodiscard]] Answer select_generic(const Problem& problem) const;
  [[nodiscard]] const Demands& demands_of(const Answer& answer, DataType dtype) const;

  const Model& model_;
  std::string device_name_;
  Route route_;
  std::map<DataType, std::vector<const GenericRule*>> generic_rules_;
  std::optional<Device> device_;
  mutable std::mutex mutex_;
  mutable std::map<std::pair<const KernelChoice*, DataType>, Demands> demands_;
};

}  // namespace gemmsmith

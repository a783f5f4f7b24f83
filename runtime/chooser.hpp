// Goes down a selector's choices until one works on the device. Layers, single calls and the drop-in all choose so.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "runtime/context.hpp"
#include "runtime/selector.hpp"

namespace gemmsmith::runtime {

/// Every choice has failed, and nothing was computed. It has the error of the first.
class NoChoiceLeft : public Error {
 public:
  NoChoiceLeft(const Error& first, bool for_good) : Error(first), is_final(for_good) {}

  bool is_final;  ///< false if memory was short, which may pass
};

/// Whether the slow family `scalar` ends the choices, or the caller has something better.
enum class LastResort { scalar_family, callers_own };

/// One search, for one problem or one layer. The context and the selector must outlive it.
class Chooser {
 public:
  Chooser(const Context& context, const Selector& selector, LastResort last_resort = LastResort::scalar_family)
      : context_(*context.state_), selector_(*selector.state_), last_resort_(last_resort) {}

  /// The best choice that has not been passed over. Throws NoChoiceLeft.
  [[nodiscard]] const Config& choice_for(const Problem& problem) const;
  /// Throws an Error if this library cannot run it, or if its family was edited after the tuning.
  [[nodiscard]] Kernel bind(std::string_view config, DataType dtype) const;

  /// Checks the build unless it is known to be sound, and calls `use`. If either fails through no fault of the caller,
  /// it passes the configuration over and returns false.
  bool try_out(const Kernel& kernel, const Problem& problem, const std::function<void()>& use);
  void pass_over(const Config& config, DataType dtype, const Error& cause);
  [[nodiscard]] const std::set<std::string>& passed_over() const { return passed_over_; }

  /// Adds a line for each that was passed over to the context's warnings, and returns those lines.
  std::vector<std::string> report() const;  // NOLINT(*-use-nodiscard)

  /// All of that for one problem. `require_valid` sees each plan before anything is built for it, and may throw.
  void settle(const Problem& problem, const std::optional<Layout>& layout,
              const std::function<void(const LaunchPlan&)>& require_valid,
              const std::function<void(const Kernel&, const LaunchPlan&)>& use);

 private:
  [[nodiscard]] bool is_open(const Config& config) const;
  [[nodiscard]] bool can_bind(const Config& config, DataType dtype) const;

  Context::State& context_;
  const Selector::State& selector_;
  LastResort last_resort_;
  std::set<std::string> passed_over_;
  std::map<std::string, int> failures_;  ///< by family
  std::optional<Error> first_failure_;
  bool was_short_of_memory_ = false;
  std::vector<std::string> notes_;
};

}  // namespace gemmsmith::runtime

#include "tuner/search/surrogate.hpp"

#include <algorithm>
#include <cmath>
#include <regex>

#include "tuner/constants.hpp"

namespace gemmsmith {
namespace {

constexpr std::size_t kShapeInputs = 13;

float octaves(double value) { return static_cast<float>(std::log2(1 + std::abs(value))); }

/// Other tuners pack their parameters into a name, such as "MT64x32_GSU3". Each number goes by the letters before it.
ParameterValues numbers_in(const std::string& name) {
  static const std::regex number("([A-Za-z]{2,16}|[A-Z])?([0-9]{1,9})");
  ParameterValues numbers;
  std::string letters;
  for (std::sregex_iterator match(name.begin(), name.end(), number); match != std::sregex_iterator(); ++match) {
    (*match)[1].matched ? letters.assign((*match)[1]) : letters.append("'");
    numbers.emplace_back(letters, std::stoll((*match)[2]));
  }
  return numbers;
}

}  // namespace

std::map<std::string, std::size_t> grid_axes(const Kernel& kernel) {
  std::map<std::string, std::size_t> axes;
  for (std::size_t axis = 0; const Expression& items : kernel.grid()) {
    for (const std::string& name : items.names()) axes.emplace(name, axis);
    ++axis;
  }
  return axes;
}

const Surrogate::Traits& Surrogate::traits_of(Learner& learner, const Config& config) const {
  if (const auto known = learner.traits.find(config.text); known != learner.traits.end()) return known->second;
  const Kernel kernel = state_.kernel(config);
  Traits traits{{}, kernel.grid(), kernel.work_group(), grid_axes(kernel)};
  for (const auto& [name, value] : config.parameters.empty() ? numbers_in(config.text) : config.parameters) {
    const std::size_t column = learner.columns.try_emplace(name, learner.columns.size()).first->second;
    if (column >= kSearch.most_parameters) continue;
    traits.parameters.resize(std::max(traits.parameters.size(), column + 1));
    traits.parameters[column] = octaves(static_cast<double>(value));
  }
  return learner.traits.emplace(config.text, std::move(traits)).first->second;
}

void Surrogate::describe(Learner& learner, const Config& config, std::size_t shape, std::span<float> inputs) const {
  const Traits& traits = traits_of(learner, config);
  const Problem& p = state_.problem(shape);
  std::array<double, 3> groups{};
  double items = 1;
  for (std::size_t axis = 0; axis < groups.size(); ++axis) {
    const auto size = static_cast<double>(std::max<std::int64_t>(traits.work_group[axis], 1));
    groups[axis] = std::ceil(static_cast<double>(traits.grid[axis].evaluate(state_.scope(shape)).value_or(1)) / size);
    items *= size;
  }
  const double all_groups = groups[0] * groups[1] * groups[2];
  // Which axis runs along the rows differs among the families.
  const auto groups_along = [&](const char* size) {
    return traits.axes.contains(size) ? groups.at(traits.axes.at(size)) : 1;
  };
  const auto [m, n, k, b] = std::array{p.m, p.n, p.k, p.b};
  const auto real = [](std::int64_t size) { return static_cast<double>(size); };
  const std::array<double, kShapeInputs> values{real(m),
                                                real(n),
                                                real(k),
                                                real(b),
                                                p.flops(),
                                                p.rhs_constant ? 1.0 : 0.0,
                                                (p.trans_a ? 2.0 : 0.0) + (p.trans_b ? 1.0 : 0.0),
                                                items,
                                                all_groups,
                                                items * all_groups,
                                                real(n) / groups_along("n"),
                                                real(m) / groups_along("m"),
                                                real(m) * real(n) * real(b) / (items * groups[0] * groups[1])};
  std::ranges::transform(values, inputs.begin(), octaves);
  std::copy_n(traits.parameters.begin(), std::min(traits.parameters.size(), inputs.size() - kShapeInputs),
              inputs.begin() + kShapeInputs);
}

void Surrogate::update() {
  const std::size_t attempts = state_.timings().attempts.size();
  if (attempts < attempts_learnt_ + std::max(attempts_learnt_ / kSearch.relearn_divisor, kSearch.least_timings)) return;
  attempts_learnt_ = attempts;
  std::map<std::string, std::vector<std::pair<std::size_t, std::size_t>>> cells;
  for (std::size_t shape = 0; shape < state_.shape_count(); ++shape) {
    const std::vector<std::size_t> ranking = state_.ranking(shape);
    if (ranking.size() < kSearch.least_timings) continue;
    for (const std::size_t config : ranking) cells[state_.config(config).family].emplace_back(config, shape);
  }
  for (const auto& [family, own] : cells) {
    if (own.size() >= kSearch.least_timings) learn(learners_[family], own);
  }
}

void Surrogate::learn(Learner& learner, const std::vector<std::pair<std::size_t, std::size_t>>& cells) {
  std::erase_if(learner.traits, [&](const auto& entry) { return !state_.contains(entry.first); });
  for (const auto& cell : cells) {
    learner.width =
        std::max(learner.width, kShapeInputs + traits_of(learner, state_.config(cell.first)).parameters.size());
  }
  Matrix inputs(0, learner.width);
  Matrix targets(0, 1);
  for (const auto& [config, shape] : cells) {
    describe(learner, state_.config(config), shape, inputs.add_row());

    targets.add_row()[0] =
        static_cast<float>(std::pow(*state_.best_us(shape) / *state_.ranked_us(config, shape), kSearch.speed_exponent));
  }
  learner.forest.emplace(inputs, targets, kSearch.surrogate_trees, random_);
}

std::vector<float> Surrogate::predicted_speeds(const std::vector<const Config*>& configs, std::size_t shape) {
  std::map<std::string, std::vector<std::size_t>> by_family;
  for (std::size_t i = 0; i < configs.size(); ++i) by_family[configs[i]->family].push_back(i);
  std::vector<float> speeds(configs.size(), 1);
  for (const auto& [family, members] : by_family) {
    Learner& learner = learners_[family];
    if (!learner.forest) continue;
    Matrix inputs(0, learner.width);
    for (const std::size_t member : members) describe(learner, *configs[member], shape, inputs.add_row());
    const Matrix predicted = learner.forest->predict(inputs);
    for (std::size_t i = 0; i < members.size(); ++i) speeds[members[i]] = predicted[i][0];
  }
  return speeds;
}

}  // namespace gemmsmith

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

const Surrogate::Traits& Surrogate::traits_of(Learner& learner, const Config& config) const {
  if (const auto known = learner.traits.find(config.text); known != learner.traits.end()) return known->second;
  const Kernel kernel = state_.kernel(config);
  Traits traits{{}, kernel.cut().value_or(Cut())};
  for (const std::int64_t items : kernel.work_group()) traits.group_items *= std::max(static_cast<double>(items), 1.0);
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
  const auto real = [](std::int64_t size) { return static_cast<double>(size); };
  const auto value_of = [&](const Expression& part) {
    return std::max(real(part.evaluate(state_.scope(shape)).value_or(1)), 1.0);
  };
  const double tile_m = value_of(traits.cut.tile_m);
  const double tile_n = value_of(traits.cut.tile_n);
  const double groups =
      std::ceil(real(p.m) / tile_m) * std::ceil(real(p.n) / tile_n) * real(p.b) * value_of(traits.cut.parts);
  const double all_items = groups * traits.group_items;
  const double outputs_per_item = std::min(tile_m, real(p.m)) * std::min(tile_n, real(p.n)) / traits.group_items;
  const double transposes = real(static_cast<std::int64_t>(place_of_transposes(p)));
  const std::array<double, kShapeInputs> values{
      real(p.m),       real(p.n), real(p.k), real(p.b),          p.flops(), p.rhs_constant ? 1.0 : 0.0,
      transposes,      tile_m,    tile_n,    traits.group_items, groups,    all_items,
      outputs_per_item};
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

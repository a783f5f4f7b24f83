#include "core/timings.hpp"

namespace gemmsmith {

const Family* Timings::baseline() const {
  for (const auto& [name, family] : families) {
    if (family.role == Role::baseline) return &family;
  }
  return nullptr;
}

Timings Timings::with_configs(const std::vector<std::size_t>& kept) const {
  Timings part{device, dtype, families, shapes};
  std::vector<std::optional<std::size_t>> place(configs.size());
  for (const std::size_t config : kept) {
    place[config] = part.configs.size();
    part.configs.push_back(configs[config]);
  }
  for (const auto& [shape, config, status, time_us, slowdown] : attempts) {
    if (place[config]) part.attempts.push_back({shape, *place[config], status, time_us, slowdown});
  }
  return part;
}

std::set<std::string> device_names(const std::vector<Timings>& all) {
  std::set<std::string> names;
  for (const Timings& timings : all) names.insert(timings.device.name);
  return names;
}

}  // namespace gemmsmith

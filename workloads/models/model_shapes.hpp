// The GEMMs of a model, in whichever format it comes.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "workloads/models/options.hpp"
#include "workloads/shape_list.hpp"

namespace gemmsmith {

/// The file that describes the model in a folder. Throws an InputError if there is none.
std::filesystem::path model_file_in(const std::filesystem::path& folder);

/// Nothing if `head`, the file's first bytes, is not that of a model. Any `dtypes` take the place of the model's
/// floats. Throws an InputError that says what to do, also for a format that we know and cannot read.
std::optional<Workload> model_shapes(const std::filesystem::path& path, std::string_view head,
                                     const ModelOptions& options, const std::vector<DataType>& dtypes);

}  // namespace gemmsmith

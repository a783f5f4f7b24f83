// These follow the list of fields, so a new one is tested in every form as soon as it is listed.

#include "core/problem_fields.hpp"

#include <nlohmann/json.hpp>
#include <sstream>

#include "core/variables.hpp"
#include "database/export.hpp"
#include "database/import/import.hpp"
#include "database/reader.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/readers.hpp"
#include "workloads/shapes_csv.hpp"

namespace gemmsmith::testing {
namespace {

Problem stored_and_read(const ImportedRun& run, std::ostream& exported) {
  Database database;
  store_runs(database, {run});
  export_csv(database, exported);
  return read_timings(database).current.at(0).shapes.at(0).problem;
}

}  // namespace

TEST_CASE("each field of a problem survives JSON, a shapes file, the database and its export") {
  const ProblemField& field = kProblemFields.at(GENERATE(range(std::size_t{0}, kProblemFields.size())));
  INFO(field.name);
  const Problem plain{.dtype = field.name == "float_output" ? DataType::qasymm8 : DataType::f32};
  Problem problem = plain;
  field.set(problem, field.kind() == ProblemField::Kind::size ? 7 : 1 - field.get(problem));
  REQUIRE(problem != plain);

  CHECK(Json(problem).get<Problem>() == problem);
  CHECK(workload_in(shapes_csv({{problem}}), {DataType::qsymm8}).shapes.at(0).problem == problem);

  ImportedRun run = runs_in("m,n,k,x\n1,1,1,1\n", problem.dtype).at(0);
  run.timings.shapes.at(0).problem = problem;
  std::ostringstream exported;
  CHECK(stored_and_read(run, exported) == problem);
  CHECK(runs_in(exported.str(), DataType::qsymm8).at(0).timings.shapes.at(0).problem == problem);

  if (field.name != "dtype") CHECK(problem.text() != plain.text());
  CHECK(problem_scope(problem).contains(std::string(field.name)) == field.is_variable());
  if (field.is_variable()) CHECK(problem_scope(problem).at(std::string(field.name)) == field.get(problem));
}

TEST_CASE("the data types are listed in the order of their enumeration") {
  for (const DataTypeInfo& each : kDataTypes) CHECK(name_of(each.type) == each.name);
}

}  // namespace gemmsmith::testing

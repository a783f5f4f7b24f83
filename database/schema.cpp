#include "database/schema.hpp"

#include <array>

namespace gemmsmith {

// Every table has a natural key beside its id, so that databases from different machines can be merged.
constexpr const char* kVersion1 = R"sql(
CREATE TABLE device (
  id            INTEGER PRIMARY KEY,
  vendor        TEXT NOT NULL,
  name          TEXT NOT NULL,
  driver        TEXT NOT NULL,
  compute_units INTEGER NOT NULL,
  description   TEXT NOT NULL,     -- JSON: limits and extensions
  last_used     INTEGER NOT NULL,  -- microseconds since 1970, like the other times of day
  UNIQUE (vendor, name, driver, compute_units)
) STRICT;

CREATE TABLE family (
  id        INTEGER PRIMARY KEY,
  name      TEXT NOT NULL,
  revision  TEXT NOT NULL,
  files     TEXT,  -- JSON: the manifest and its sources; NULL if only timings are known
  last_used INTEGER NOT NULL,
  UNIQUE (name, revision)
) STRICT;

CREATE TABLE configuration (
  id         INTEGER PRIMARY KEY,
  family_id  INTEGER NOT NULL REFERENCES family,
  text       TEXT NOT NULL,
  parameters TEXT NOT NULL,  -- JSON object
  UNIQUE (family_id, text)
) STRICT;

CREATE TABLE problem (
  id           INTEGER PRIMARY KEY,
  dtype        TEXT NOT NULL,
  m            INTEGER NOT NULL CHECK (m BETWEEN 1 AND 2147483647),
  n            INTEGER NOT NULL CHECK (n BETWEEN 1 AND 2147483647),
  k            INTEGER NOT NULL CHECK (k BETWEEN 1 AND 2147483647),
  b            INTEGER NOT NULL CHECK (b BETWEEN 1 AND 2147483647),
  trans_a      INTEGER NOT NULL,
  trans_b      INTEGER NOT NULL,
  rhs_constant INTEGER NOT NULL,
  UNIQUE (dtype, m, n, k, b, trans_a, trans_b, rhs_constant)
) STRICT;

-- From the workload or table that last named the problem for the device.
CREATE TABLE shape (
  device_id  INTEGER NOT NULL REFERENCES device,
  problem_id INTEGER NOT NULL REFERENCES problem,
  count      INTEGER NOT NULL CHECK (count >= 0),  -- 0 for one that a tuning added nearby
  label      TEXT NOT NULL,
  PRIMARY KEY (device_id, problem_id)
) STRICT;

CREATE TABLE run (
  id        INTEGER PRIMARY KEY,
  key       TEXT NOT NULL UNIQUE,
  device_id INTEGER NOT NULL REFERENCES device,
  started   INTEGER NOT NULL,
  settings  TEXT NOT NULL  -- JSON: version, seed and limits
) STRICT;

-- Each measurement that a search asked for, failed or not. Rows are only ever added.
CREATE TABLE measurement (
  run_id           INTEGER NOT NULL REFERENCES run,
  sequence         INTEGER NOT NULL,
  configuration_id INTEGER NOT NULL REFERENCES configuration,
  problem_id       INTEGER NOT NULL REFERENCES problem,
  status           TEXT NOT NULL,
  time_us          REAL CHECK (time_us > 0),  -- the median of the samples, over the slowdown
  rhs_pack_us      REAL,
  samples_us       TEXT NOT NULL,  -- JSON list
  detail           TEXT NOT NULL,  -- why it failed
  slowdown         REAL,           -- of a drifting device, as measured beside it
  PRIMARY KEY (run_id, sequence),
  CHECK ((status = 'ok') = (time_us IS NOT NULL))
) STRICT;

-- What a run has begun and not yet recorded. Rows that outlive their run show what may have killed it.
CREATE TABLE in_flight (
  device_id        INTEGER NOT NULL REFERENCES device,
  configuration_id INTEGER NOT NULL REFERENCES configuration,
  problem_id       INTEGER NOT NULL REFERENCES problem,
  run_id           INTEGER NOT NULL REFERENCES run,
  launches         INTEGER NOT NULL,  -- by all runs; 0 while it is only being built
  PRIMARY KEY (device_id, configuration_id, problem_id)
) STRICT, WITHOUT ROWID;
)sql";

// `slowdown` is no longer written. The rows that have one stay as they are, and a reader takes it out of their time.
constexpr const char* kVersion2 = R"sql(
ALTER TABLE run ADD COLUMN clock TEXT NOT NULL DEFAULT 'host' CHECK (clock IN ('device', 'host'));
ALTER TABLE run ADD COLUMN cache TEXT NOT NULL DEFAULT 'warm' CHECK (cache IN ('cold', 'warm'));

-- Rows of a run that were timed side by side share this number.
ALTER TABLE measurement ADD COLUMN side_by_side INTEGER;
-- Also taken on the host's clock with warm weights, for comparing with a tuning that was.
ALTER TABLE measurement ADD COLUMN host_warm_us REAL CHECK (host_warm_us > 0);
-- For each work item, as the compiler reported it.
ALTER TABLE measurement ADD COLUMN private_bytes INTEGER CHECK (private_bytes BETWEEN 0 AND 2147483647);

-- The epilogue joins a problem's key, and SQLite changes a key only in a new table.
CREATE TABLE problem_with_epilogue (
  id           INTEGER PRIMARY KEY,
  dtype        TEXT NOT NULL,
  m            INTEGER NOT NULL CHECK (m BETWEEN 1 AND 2147483647),
  n            INTEGER NOT NULL CHECK (n BETWEEN 1 AND 2147483647),
  k            INTEGER NOT NULL CHECK (k BETWEEN 1 AND 2147483647),
  b            INTEGER NOT NULL CHECK (b BETWEEN 1 AND 2147483647),
  trans_a      INTEGER NOT NULL,
  trans_b      INTEGER NOT NULL,
  rhs_constant INTEGER NOT NULL,
  bias         INTEGER NOT NULL DEFAULT 0,
  activation   TEXT NOT NULL DEFAULT 'none',
  residual     INTEGER NOT NULL DEFAULT 0,
  float_output INTEGER NOT NULL DEFAULT 0,
  UNIQUE (dtype, m, n, k, b, trans_a, trans_b, rhs_constant, bias, activation, residual, float_output)
) STRICT;
INSERT INTO problem_with_epilogue (id, dtype, m, n, k, b, trans_a, trans_b, rhs_constant) SELECT * FROM problem;
DROP TABLE problem;
PRAGMA legacy_alter_table = ON;  -- or a user's view of `problem` would stop the renaming
ALTER TABLE problem_with_epilogue RENAME TO problem;
PRAGMA legacy_alter_table = OFF;

-- The rows of workloads that gave a range of lengths. The problem is the longest.
CREATE TABLE length_range (
  device_id  INTEGER NOT NULL REFERENCES device,
  problem_id INTEGER NOT NULL REFERENCES problem,
  varying    TEXT NOT NULL,  -- the sizes that equal the length, such as 'mn'
  shortest   INTEGER NOT NULL CHECK (shortest >= 1),
  count      INTEGER NOT NULL CHECK (count >= 0),
  label      TEXT NOT NULL,
  PRIMARY KEY (device_id, problem_id, varying, shortest)
) STRICT;
)sql";

constexpr const char* kVersion3 = R"sql(
-- The transposes with which a configuration has passed the checks of batches and of both kinds of B. A tuning adds a row
-- for each configuration that it times.
CREATE TABLE checked (
  device_id        INTEGER NOT NULL REFERENCES device,
  configuration_id INTEGER NOT NULL REFERENCES configuration,
  dtype            TEXT NOT NULL,
  transposes       INTEGER NOT NULL CHECK (transposes BETWEEN 0 AND 15),  -- bit 2 * trans_a + trans_b
  PRIMARY KEY (device_id, configuration_id, dtype)
) STRICT;

-- The gate joins a problem's key.
CREATE TABLE problem_with_gate (
  id           INTEGER PRIMARY KEY,
  dtype        TEXT NOT NULL,
  m            INTEGER NOT NULL CHECK (m BETWEEN 1 AND 2147483647),
  n            INTEGER NOT NULL CHECK (n BETWEEN 1 AND 2147483647),
  k            INTEGER NOT NULL CHECK (k BETWEEN 1 AND 2147483647),
  b            INTEGER NOT NULL CHECK (b BETWEEN 1 AND 2147483647),
  trans_a      INTEGER NOT NULL,
  trans_b      INTEGER NOT NULL,
  rhs_constant INTEGER NOT NULL,
  bias         INTEGER NOT NULL DEFAULT 0,
  activation   TEXT NOT NULL DEFAULT 'none',
  residual     INTEGER NOT NULL DEFAULT 0,
  float_output INTEGER NOT NULL DEFAULT 0,
  gate         INTEGER NOT NULL DEFAULT 0,
  UNIQUE (dtype, m, n, k, b, trans_a, trans_b, rhs_constant, bias, activation, residual, float_output, gate)
) STRICT;
INSERT INTO problem_with_gate
  SELECT id, dtype, m, n, k, b, trans_a, trans_b, rhs_constant, bias, activation, residual, float_output, 0 FROM problem;
DROP TABLE problem;
PRAGMA legacy_alter_table = ON;
ALTER TABLE problem_with_gate RENAME TO problem;
PRAGMA legacy_alter_table = OFF;
)sql";

SchemaSteps schema_steps() {
  static constexpr std::array kSteps{kVersion1, kVersion2, kVersion3};
  return kSteps;
}

}  // namespace gemmsmith

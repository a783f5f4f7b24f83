gemmsmith_module(workloads
  domain.cpp
  ranges.cpp
  shape_list.cpp
  shapes_csv.cpp
  workload.cpp
  logs/call.cpp
  logs/cublaslt.cpp
  logs/log.cpp
  logs/mkl.cpp
  logs/named_arguments.cpp
  logs/onednn.cpp
  logs/tunable_op.cpp
  models/architectures.cpp
  models/gguf.cpp
  models/gguf_header.cpp
  models/hugging_face.cpp
  models/model_config.cpp
  models/model_shapes.cpp
  models/onnx.cpp
  models/python_reader.cpp
  models/traced.cpp
  models/transformer.cpp
  table/fields.cpp
  table/shape_table.cpp
  table/table_start.cpp)
target_link_libraries(gemmsmith_workloads PUBLIC gemmsmith::kernels gemmsmith::tool_support)
gemmsmith_embed(gemmsmith_workloads embedded_workloads "${CMAKE_CURRENT_SOURCE_DIR}/builtin" *.csv)
gemmsmith_embed(gemmsmith_workloads embedded_onnx_reader "${CMAKE_CURRENT_SOURCE_DIR}/onnx_reader" *.py)
gemmsmith_embed(gemmsmith_workloads embedded_transformers_reader "${CMAKE_CURRENT_SOURCE_DIR}/transformers_reader" *.py)
gemmsmith_embed(gemmsmith_workloads embedded_architectures "${CMAKE_CURRENT_SOURCE_DIR}/models" architectures.json)

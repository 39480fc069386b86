cmake_minimum_required(VERSION 3.21)
project(choicebo VERSION 0.3.0 LANGUAGES CXX)

option(CHOICEBO_EXAMPLES "Build the example controller" ${PROJECT_IS_TOP_LEVEL})

# Protobuf 22 and later needs its own package file, which older distributions do not ship.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf MODULE REQUIRED)
endif()
find_package(gRPC CONFIG REQUIRED)

cmake_path(SET proto_root NORMALIZE "${CMAKE_CURRENT_SOURCE_DIR}/../../proto")
set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
file(GLOB protos CONFIGURE_DEPENDS "${proto_root}/choicebo/v1/*.proto")
set(stubs "${generated}/choicebo/v1/service.grpc.pb.cc" "${generated}/choicebo/v1/service.grpc.pb.h")
foreach(proto IN LISTS protos)
  cmake_path(GET proto STEM name)
  list(APPEND stubs "${generated}/choicebo/v1/${name}.pb.cc" "${generated}/choicebo/v1/${name}.pb.h")
endforeach()
add_custom_command(
  OUTPUT ${stubs}
  COMMAND "${CMAKE_COMMAND}" -E make_directory "${generated}"
  COMMAND protobuf::protoc "--proto_path=${proto_root}" "--cpp_out=${generated}" ${protos}
  COMMAND protobuf::protoc "--proto_path=${proto_root}" "--grpc_out=${generated}"
          "--plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>"
          "${proto_root}/choicebo/v1/service.proto"
  DEPENDS ${protos}
  VERBATIM)

set(sources src/client.cc src/connection.cc src/study.cc src/values.cc)
add_library(choicebo ${sources} ${stubs})
add_library(choicebo::choicebo ALIAS choicebo)
target_compile_features(choicebo PUBLIC cxx_std_17)
target_include_directories(choicebo PUBLIC include)
target_include_directories(choicebo SYSTEM PUBLIC "${generated}")
target_link_libraries(choicebo PUBLIC gRPC::grpc++ protobuf::libprotobuf)
if(NOT MSVC)
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS "-Wall;-Wextra")
endif()

if(CHOICEBO_EXAMPLES)
  add_executable(controller examples/controller.cc)
  target_link_libraries(controller PRIVATE choicebo::choicebo)
endif()

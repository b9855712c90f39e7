// Starting the engine, and running graphs in sessions.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "../graph/graph.h"
#include "../graph/tensor.h"
#include "ge_api_error_codes.h"
#include "ge_api_types.h"

namespace foothill {
namespace api {
class SessionState;
}  // namespace api
}  // namespace foothill

namespace ge {

// The options become the defaults of sessions. A second call succeeds and changes nothing.
Status GEInitialize(const std::map<AscendString, AscendString>& options);
template <typename = void>
Status GEInitialize(const std::map<std::string, std::string>& options) {
  return GEInitialize(detail::ToAscend(options));
}
// Ends every session. Graphs and tensors stay usable. A program need not call it.
Status GEFinalize();

// Why the calling thread's last failed call failed, and what to do. Reading clears the message.
AscendString GEGetErrorMsgV2();
// The calling thread's warnings. Reading clears them.
AscendString GEGetWarningMsgV2();
inline std::string GEGetErrorMsg() { return detail::ToStd(GEGetErrorMsgV2()); }
inline std::string GEGetWarningMsg() { return detail::ToStd(GEGetWarningMsgV2()); }

// A handle: copies are the same session. Any number of threads may use it at once, even to run one
// graph. A failed call leaves it as it was.
class Session {
 public:
  // Before GEInitialize, or with a bad option, this makes a session whose every call fails.
  explicit Session(const std::map<AscendString, AscendString>& options);
  template <typename = void>
  explicit Session(const std::map<std::string, std::string>& options)
      : Session(detail::ToAscend(options)) {}
  // There is no move, so that a handle is never left empty.
  Session(const Session&) = default;
  Session& operator=(const Session&) = default;

  // Checks the graph's structure. The session keeps the caller's graph, and sees changes to it up
  // to the first run or compilation.
  Status AddGraph(uint32_t graph_id, const Graph& graph);
  Status AddGraph(uint32_t graph_id, const Graph& graph,
                  const std::map<AscendString, AscendString>& options);
  template <typename = void>
  Status AddGraph(uint32_t graph_id, const Graph& graph,
                  const std::map<std::string, std::string>& options) {
    return AddGraph(graph_id, graph, detail::ToAscend(options));
  }
  // Takes the graph as it is now.
  Status AddGraphWithCopy(uint32_t graph_id, const Graph& graph);
  Status AddGraphWithCopy(uint32_t graph_id, const Graph& graph,
                          const std::map<AscendString, AscendString>& options);
  Status RemoveGraph(uint32_t graph_id);

  // Compile now and not in the first run: for the declared inputs, or for the descriptions of
  // `inputs`, which need no data.
  Status CompileGraph(uint32_t graph_id);
  Status BuildGraph(uint32_t graph_id, const std::vector<Tensor>& inputs);

  // Takes a tensor for each Data node; its shape and type replace the declared ones. Inputs are
  // read in place. On success `outputs` is replaced by tensors that own their memory.
  Status RunGraph(uint32_t graph_id, const std::vector<Tensor>& inputs,
                  std::vector<Tensor>& outputs);

  uint64_t GetSessionId() const;

 private:
  std::shared_ptr<foothill::api::SessionState> state_;
};

}  // namespace ge

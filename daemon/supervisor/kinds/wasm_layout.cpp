#include "supervisor/kinds/wasm_layout.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include <fmt/format.h>
#include "base/protocol.hpp"
#include "base/shared_page.hpp"
#include "base/wasm_figures.hpp"
#include "record/sample_columns.hpp"

namespace heapsoak {
namespace {

using Json = nlohmann::json;

// A struct as the host sees it: its bytes as constructed, and the offset and size of each member by name.
// The host knows no offset of its own, so a new or moved member cannot be misread.
template <typename Struct>
class Shape {
 public:
  // The member is reached through `root()`, and so may be that of a member.
  template <typename Member>
  Shape& with(const char* name, const Member& member) {
    fields_[name] = {reinterpret_cast<const char*>(&member) - reinterpret_cast<const char*>(&root_),
                     sizeof member};
    return *this;
  }

  const Struct& root() const { return root_; }

  Json json() const {
    std::string blank;
    for (const std::byte byte : std::as_bytes(std::span(&root_, 1)))
      blank += fmt::format("{:02x}", static_cast<int>(byte));
    // The rest is zeros.
    blank.resize((blank.find_last_not_of('0') + 2) / 2 * 2);
    return {{"bytes", sizeof root_}, {"blank", blank}, {"fields", fields_}};
  }

 private:
  Struct root_{};
  Json fields_ = Json::object();
};

template <typename Struct>
Json shape_of(const std::function<void(Shape<Struct>&, const Struct&)>& name_members) {
  Shape<Struct> shape;
  name_members(shape, shape.root());
  return shape.json();
}

template <typename Struct>
void name_sample(Shape<Struct>& shape, const Sample& sample) {
  for (const auto& column : counter_columns) shape.with(column.name, sample.*column.member);
  for (const auto& column : figure_columns) shape.with(column.name, sample.*column.member);
}

Json shapes() {
  using namespace protocol;
  return {{"Command", shape_of<Command>([](auto& shape, const Command& it) {
             shape.with("order", it.order).with("turn", it.turn).with("until_call", it.until_call);
             shape.with("sample_stride", it.sample_stride).with("sample_at_end", it.sample_at_end);
             shape.with("checksum_at_end", it.checksum_at_end).with("memory_limit", it.memory_limit);
           })},
          {"ReplyHeader", shape_of<ReplyHeader>([](auto& shape, const ReplyHeader& it) {
             shape.with("kind", it.kind).with("bytes", it.bytes);
           })},
          {"Sample", shape_of<Sample>(name_sample<Sample>)},
          {"TurnDone", shape_of<TurnDone>([](auto& shape, const TurnDone& it) {
             name_sample(shape, it.reading);
             shape.with("reached_call", it.reached_call).with("sizes", it.sizes);
             shape.with("has_checksum", it.has_checksum).with("checksum", it.checksum);
           })},
          {"Checkpoint", shape_of<Checkpoint>([](auto& shape, const Checkpoint& it) {
             shape.with("calls", it.calls).with("faults", it.faults).with("total_ticks", it.total_ticks);
             shape.with("buckets", it.buckets);
           })},
          {"BucketCount", shape_of<BucketCount>([](auto& shape, const BucketCount& it) {
             shape.with("bucket", it.bucket).with("count", it.count);
           })},
          {"InputSpan", shape_of<InputSpan>([](auto& shape, const InputSpan& it) {
             shape.with("offset", it.offset).with("size", it.size);
           })},
          {"WasmFigures", shape_of<WasmFigures>([](auto& shape, const WasmFigures& it) {
             for (const WasmField& field : wasm_fields) shape.with(field.name, it.*field.member);
           })},
          {"PageHeader", shape_of<PageHeader>([](auto& shape, const PageHeader& it) {
             shape.with("halted_turn", it.halted_turn);
           })},
          {"ThreadPage", shape_of<ThreadPage>([](auto& shape, const ThreadPage& it) {
             shape.with("calling", it.calling).with("calls", it.calls).with("total_ticks", it.total_ticks);
             shape.with("skipped_calls", it.skipped_calls).with("failed_calls", it.failed_calls);
             shape.with("first_failed_call", it.first_failed_call).with("first_failure", it.first_failure);
             shape.with("latency", it.latency);
           })}};
}

}  // namespace

const Json& wasm_layout() {
  using namespace protocol;
  static const Json made{{"shapes", shapes()},
                         {"descriptors",
                          {{"commands", command_descriptor},
                           {"replies", reply_descriptor},
                           {"page", page_descriptor},
                           {"inputs", inputs_descriptor}}},
                         {"orders", {{"take_turn", Order::take_turn}, {"finish", Order::finish}}},
                         {"replies",
                          {{"ready", Reply::ready},
                           {"refused", Reply::refused},
                           {"sample", Reply::sample},
                           {"counted", Reply::counted},
                           {"checkpoint", Reply::checkpoint},
                           {"turn_done", Reply::turn_done},
                           {"wasm_figures", Reply::wasm_figures},
                           {"torn_down", Reply::torn_down},
                           {"trapped", Reply::trapped}}}};
  return made;
}

}  // namespace heapsoak

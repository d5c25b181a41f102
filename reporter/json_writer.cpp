#include "reporter/json_writer.h"

// Only what version 2.1 has is used, since JetPack 4 comes with that.
#if __has_include(<nlohmann/json.hpp>)
#include <nlohmann/json.hpp>
#else
#include <json.hpp>
#endif

#include "reporter/wording.h"
#include "support/text.h"

namespace ptrguard {
namespace {

using nlohmann::json;

constexpr int kSchemaVersion = 1;

json text(std::string_view value) { return valid_utf8(value); }
json address(Address value) { return hex(value.value()); }
json triple(Dim3 value) { return json::array({value.x, value.y, value.z}); }

json frames_json(const std::vector<Frame>& frames) {
  json list = json::array();
  for (const Frame& frame : frames) {
    json item = json::object();
    if (!frame.function.empty()) item["function"] = text(frame.function);
    if (!frame.file.empty()) {
      item["file"] = text(frame.file);
      item["line"] = frame.line;
    }
    if (!frame.module.empty()) item["module"] = text(frame.module);
    if (frame.offset != 0) item["offset"] = hex(frame.offset);
    list.push_back(std::move(item));
  }
  return list;
}

class FactWriter {
 public:
  explicit FactWriter(Symbolizer& symbolizer) : symbolizer_(symbolizer) {}

  json stack(StackId id, const std::string& kernel = {}) { return frames_json(symbolizer_.frames(id, kernel)); }

  json allocation(const Allocation& facts, bool with_stack) {
    json item{{"address", address(facts.range.begin)},
              {"size", facts.range.size},
              {"kind", name_of(facts.kind)},
              {"device", facts.device}};
    if (facts.name != nullptr) item["name"] = text(demangled(facts.name));
    if (facts.pitch != 0) item["pitch"] = facts.pitch;
    if (with_stack) item["stack"] = stack(facts.stack);
    return item;
  }

  json pointer(const Description& facts, bool with_stacks) {
    json item{{"address", address(facts.address)}, {"origin", origin_name(facts)}};
    if (facts.allocation) item["allocation"] = allocation(*facts.allocation, with_stacks);
    if (facts.release && with_stacks) item["freed_at"] = stack(facts.release->stack);
    if (facts.thread != 0) item["thread"] = facts.thread;
    if (!facts.symbol.empty()) item["symbol"] = text(facts.symbol);
    if (!facts.module.empty()) item["module"] = text(facts.module);
    return item;
  }

  static json argument(const ArgumentFacts& facts) {
    return {{"index", facts.index}, {"offset", facts.offset}, {"value", address(facts.value)}};
  }

  json kernel(const LaunchFacts& facts) {
    json item{{"name", text(facts.kernel)},
              {"symbol", text(facts.symbol)},
              {"grid", triple(facts.shape.grid)},
              {"block", triple(facts.shape.block)},
              {"shared_bytes", facts.shape.shared_bytes},
              {"has_ptx", facts.has_ptx},
              {"in_graph", facts.in_graph}};
    if (facts.ordinal != 0) item["launch"] = facts.ordinal;
    if (facts.captured_at != StackId::kNone) item["captured_at"] = stack(facts.captured_at, facts.kernel);
    return item;
  }

  json access(const AccessFacts& facts) {
    json item{{"kind", name_of(facts.kind)},
              {"size", facts.bytes},
              {"thread", triple(facts.thread.thread)},
              {"block", triple(facts.thread.block)}};
    if (facts.address) item["address"] = address(*facts.address);
    if (facts.neighbour) item["lands_in"] = allocation(*facts.neighbour, true);
    return item;
  }

  // Thousands of launches may be in flight, so each names only the user's own frame.
  json in_flight(const LaunchInFlight& facts) {
    json arguments = json::array();
    for (const PassedPointer& passed : facts.pointers) {
      arguments.push_back(argument(passed.argument));
      arguments.back()["pointer"] = pointer(passed.pointer, false);
    }
    const std::vector<Frame> frames = symbolizer_.frames(facts.stack, facts.launch.kernel);
    const Frame* own = user_frame(frames);
    return {{"kernel", kernel(facts.launch)},
            {"stream", name_of(facts.stream)},
            {"thread", facts.thread},
            {"time", iso_8601(facts.time)},
            {"arguments", arguments},
            {"stack", frames_json(own != nullptr ? std::vector<Frame>{*own} : std::vector<Frame>())},
            {"stack_reused", facts.stack_reused}};
  }

  json fault(const FaultFacts& facts) {
    json launches = json::array();
    for (const LaunchInFlight& launch : facts.in_flight) launches.push_back(in_flight(launch));
    return {{"code", static_cast<int>(facts.status)},
            {"text", status_text(facts.status)},
            {"call", facts.call},
            {"noticed_at", stack(facts.noticed_at)},
            {"in_flight", launches},
            {"in_flight_complete", facts.list_is_whole}};
  }

  json red_zone(const RedZoneFacts& facts) {
    json launches = json::array();
    for (const LaunchInFlight& launch : facts.launches) launches.push_back(in_flight(launch));
    return {{"address", address(facts.damaged.begin)},
            {"size", facts.damaged.size},
            {"call", facts.call},
            {"launches", launches},
            {"launches_complete", facts.list_is_whole}};
  }

 private:
  Symbolizer& symbolizer_;
};

json copy_json(const CallFacts& call) {
  const Transfer& transfer = *call.transfer;
  const Transfer::Side& side = call.is_source ? transfer.from : transfer.to;
  json item{{"side", call.is_source ? "source" : "destination"},
            {"start", address(side.first())},
            {"span", transfer.extent(side).size},
            {"width", transfer.width},
            {"height", transfer.height},
            {"depth", transfer.depth},
            {"pitch", side.pitch}};
  if (call.problem == CallFacts::Problem::kOutOfBounds)
    item["bounds"] = json{{"address", address(call.bounds.begin)}, {"size", call.bounds.size}};
  return item;
}

json deep_json(const DeepCoverage& deep) {
  const auto listed = [](const std::vector<DeepCoverage::Shortfall>& shortfalls) {
    json list = json::array();
    for (const auto& shortfall : shortfalls)
      list.push_back(json{{"kernel", text(shortfall.kernel)}, {"reason", text(shortfall.reason)}});
    return list;
  };
  return {{"kernels_rewritten", deep.kernels_rewritten},
          {"compilations", deep.compilations},
          {"cache_hits", deep.cache_hits},
          {"compile_milliseconds", deep.compile_milliseconds},
          {"unchanged", listed(deep.unchanged)},
          {"partial", listed(deep.partial)}};
}

json coverage_json(const Coverage& coverage) {
  json item{{"kernels_executed", coverage.kernels_executed},
            {"events", coverage.events},
            {"cupti", text(coverage.cupti)},
            {"unwinder", coverage.unwinder},
            {"gaps", json::array()}};
  for (size_t i = 0; i < kCounterNames.size(); ++i) item[std::string(kCounterNames[i])] = coverage.counts[i];
  item["launches_unchecked"] = coverage[Counter::kLaunchesSeen] -
                               std::min(coverage[Counter::kLaunchesSeen], coverage[Counter::kLaunchesChecked]);
  if (coverage.deep) item["deep"] = deep_json(*coverage.deep);
  for (const std::string& gap : coverage.gaps) item["gaps"].push_back(text(gap));
  return item;
}

// The members of an object, without its braces, so that text which is already made can join them.
std::string members(const json& object) {
  const std::string whole = object.dump();
  return whole.substr(1, whole.size() - 2);
}

}  // namespace

std::string finding_json(const Entry& entry, Symbolizer& symbolizer) {
  const Finding& finding = entry.finding;
  FactWriter write(symbolizer);
  json item{{"kind", text(spec_of(finding.kind).name)},
            {"severity", text(name_of(finding.severity))},
            {"evidence", text(name_of(finding.evidence))},
            {"message", text(std::string(spec_of(finding.kind).title) + ": " + join(entry.explanation, "\n"))},
            {"hint", text(entry.hint)},
            {"refused", finding.outcome == Outcome::kRefused},
            {"device", finding.device},
            {"stack", frames_json(entry.stack)},
            {"stack_reused", finding.stack_reused},
            {"device_stack", frames_json(finding.device_stack)}};
  if (finding.launch) item["kernel"] = write.kernel(*finding.launch);
  if (finding.argument) item["argument"] = FactWriter::argument(*finding.argument);
  if (finding.pointer) item["pointer"] = write.pointer(*finding.pointer, true);
  if (finding.access) item["access"] = write.access(*finding.access);
  if (finding.fault) item["fault"] = write.fault(*finding.fault);
  if (finding.red_zone) item["red_zone"] = write.red_zone(*finding.red_zone);
  if (const auto& holder = finding.holder) {
    item["stored_in"] = json{{"address", address(holder->location)},
                             {"allocation", write.allocation(holder->allocation, true)},
                             {"copied_at", write.stack(holder->copied_at)}};
  }
  if (const auto& limit = finding.limit) item["limit"] = json{{"asked", limit->asked}, {"allowed", limit->limit}};
  if (const auto& call = finding.call) {
    if (*call->name != '\0') item["call"] = call->name;
    if (call->transfer) item["copy"] = copy_json(*call);
    if (finding.kind == Kind::kLeak)
      item["leak"] = json{{"bytes", call->leaked_bytes}, {"allocations", call->leaked_blocks}};
  }
  if (const auto& variable = finding.variable) {
    item["variable"] = json{{"name", text(variable->name)}, {"size", variable->size}, {"offset", variable->offset}};
  }
  return members(item);
}

std::string report_json(const Author& author, bool complete, const Coverage& coverage, const Totals& totals,
                        const std::vector<WrittenFinding>& findings) {
  json process{{"pid", author.pid},
               {"host", text(author.host)},
               {"program", text(author.program)},
               {"arguments", json::array()},
               {"started", iso_8601(author.started)}};
  for (const std::string& argument : author.arguments) process["arguments"].push_back(text(argument));
  const json summary{{"errors", totals.errors}, {"warnings", totals.warnings}, {"notes", totals.notes}};
  std::string report =
      "{" +
      members({{"schema_version", kSchemaVersion}, {"complete", complete}, {"ptrguard_version", PTRGUARD_VERSION}}) +
      ",\n \"process\":" + process.dump() + ",\n \"coverage\":" + coverage_json(coverage).dump() +
      ",\n \"summary\":" + summary.dump() + ",\n \"findings\":[";
  for (const WrittenFinding& finding : findings) {
    const Entry& entry = *finding.entry;
    const json changing{
        {"count", entry.count}, {"first_seen", iso_8601(entry.first_seen)}, {"last_seen", iso_8601(entry.last_seen)}};
    report += (&finding == &findings.front() ? "\n  {" : ",\n  {") + *finding.json + "," + members(changing) + "}";
  }
  return report + "]}\n";
}

std::optional<ReportOutline> read_outline(const std::string& text) {
  try {
    const json report = json::parse(text);
    ReportOutline outline;
    outline.pid = report.at("process").at("pid");
    outline.host = report.at("process").at("host").get<std::string>();
    outline.complete = report.at("complete");
    const json& summary = report.at("summary");
    outline.totals = {summary.at("errors").get<uint64_t>(), summary.at("warnings").get<uint64_t>(),
                      summary.at("notes").get<uint64_t>()};
    for (size_t i = 0; i < kCounterNames.size(); ++i) {
      outline.coverage.counts[i] = report.at("coverage").value(std::string(kCounterNames[i]), uint64_t{0});
    }
    return outline;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace ptrguard

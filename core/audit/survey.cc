#include "core/audit/survey.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/audit/judge.h"
#include "core/exec/status_macros.h"

namespace localmass::core {
namespace {

constexpr int64_t kLongestChunk = 512;
constexpr int64_t kChunksInRound = 128;

// Coordinates of one variable. The chunks depend on the request alone, and so
// fix the order of the sums.
struct Chunk {
  size_t variable = 0;
  int64_t begin = 0;
  int64_t end = 0;
  VariableSummary sums;
  Totals totals;
  std::vector<Judgement> candidates;
};

int64_t& CountOf(Verdict verdict, VariableSummary& summary) {
  switch (verdict) {
    case Verdict::kKept:
      return summary.kept;
    case Verdict::kLost:
      return summary.lost;
    case Verdict::kGained:
      return summary.gained;
    case Verdict::kInconclusive:
      break;
  }
  return summary.inconclusive;
}

void AddTo(VariableSummary& total, const VariableSummary& part) {
  total.kept += part.kept;
  total.lost += part.lost;
  total.gained += part.gained;
  total.inconclusive += part.inconclusive;
  total.target_mean_mass += part.target_mean_mass;
  total.approximation_mean_mass += part.approximation_mean_mass;
}

// A bounded heap, whose front has the lowest rank.
class Shortlist {
 public:
  explicit Shortlist(int64_t capacity) : capacity_(capacity) {}

  bool Admits(const Judgement& judgement) const {
    return std::ssize(heap_) < capacity_ ||
           (!heap_.empty() && Outranks(judgement, heap_.front()));
  }

  void Offer(const Judgement& judgement) {
    if (!Admits(judgement)) return;
    if (std::ssize(heap_) == capacity_) {
      std::ranges::pop_heap(heap_, Outranks);
      heap_.pop_back();
    }
    heap_.push_back(judgement);
    std::ranges::push_heap(heap_, Outranks);
  }

  std::vector<Judgement> InOrder() && {
    std::ranges::sort_heap(heap_, Outranks);
    return std::move(heap_);
  }

 private:
  int64_t capacity_;
  std::vector<Judgement> heap_;
};

absl::Status JudgeChunk(const MatchedVariable& variable, CoordinateJudge judge,
                        const Shortlist& shortlist, Chunk& chunk) {
  for (int64_t i = chunk.begin; i < chunk.end; ++i) {
    LOCALMASS_ASSIGN_OR_RETURN(const Judgement judgement,
                               judge.Judge(variable[i]));
    ++CountOf(judgement.verdict, chunk.sums);
    chunk.sums.target_mean_mass += std::exp(judgement.log_p);
    chunk.sums.approximation_mean_mass += std::exp(judgement.log_q);
    chunk.totals.Add({judgement.differs ? 1 : 0, judgement.draws_needed,
                      judgement.kept_down_to});
    if (shortlist.Admits(judgement)) chunk.candidates.push_back(judgement);
  }
  return absl::OkStatus();
}

}  // namespace

void Totals::Add(const Totals& other) {
  differing += other.differing;
  // An absent value is the lesser.
  draws_needed = std::max(draws_needed, other.draws_needed);
  kept_down_to = std::max(kept_down_to, other.kept_down_to);
}

absl::StatusOr<Survey> SurveyCoordinates(const AuditPlan& plan, int64_t listed,
                                         Work& work) {
  const Matching& matching = plan.matching;
  const double cost_each = CoordinateJudge::Cost(plan);
  LOCALMASS_RETURN_IF_ERROR(
      work.Foresee(cost_each * static_cast<double>(matching.coordinates)));
  const int64_t chunk_length = std::clamp<int64_t>(
      matching.coordinates / kChunksInRound, 1, kLongestChunk);
  const std::vector<MatchedVariable>& variables = matching.variables;
  Survey survey{.variables = std::vector<VariableSummary>(variables.size())};
  Shortlist shortlist(listed);
  size_t variable = 0;
  int64_t next = 0;
  while (variable < variables.size()) {
    std::vector<Chunk> round;
    int64_t in_round = 0;
    while (variable < variables.size() && std::ssize(round) < kChunksInRound) {
      const int64_t size = variables[variable].size;
      const int64_t end = std::min(next + chunk_length, size);
      round.push_back({variable, next, end});
      in_round += end - next;
      next = end == size ? 0 : end;
      if (next == 0) ++variable;
    }
    LOCALMASS_RETURN_IF_ERROR(work.ForEach(
        std::ssize(round),
        cost_each * static_cast<double>(in_round) /
            static_cast<double>(round.size()),
        [&](int64_t k) {
          return JudgeChunk(variables[round[k].variable],
                            CoordinateJudge(plan, work), shortlist, round[k]);
        }));
    for (const Chunk& chunk : round) {
      AddTo(survey.variables[chunk.variable], chunk.sums);
      survey.totals.Add(chunk.totals);
      for (const Judgement& candidate : chunk.candidates) {
        shortlist.Offer(candidate);
      }
    }
  }
  for (size_t k = 0; k < variables.size(); ++k) {
    VariableSummary& summary = survey.variables[k];
    summary.name = variables[k].variable->name;
    if (variables[k].variable->shape.empty()) {
      summary.label = matching.LabelOf(variables[k].start.target);
    }
    summary.target_mean_mass /= static_cast<double>(variables[k].size);
    summary.approximation_mean_mass /= static_cast<double>(variables[k].size);
  }
  survey.shortlist = std::move(shortlist).InOrder();
  return survey;
}

}  // namespace localmass::core

// Cuts a measure that is held as a message.

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "client/parts/coordinate_source.h"
#include "client/parts/variables.h"
#include "core/naming/variable_check.h"

namespace localmass::parts {
namespace {

using ::google::protobuf::FieldDescriptor;
using ::google::protobuf::Message;
using List = ::google::protobuf::RepeatedField<double>;
using Runs = absl::Span<const Run>;

// The service refuses a deeper measure.
constexpr int kDeepestMeasure = 48;

const Message& KindOf(const v1::Measure& measure) {
  return v1::Measure::GetReflection()->GetMessage(
      measure,
      v1::Measure::descriptor()->FindFieldByNumber(measure.kind_case()));
}

Message& SameKindIn(const v1::Measure& measure, v1::Measure& taken) {
  return *v1::Measure::GetReflection()->MutableMessage(
      &taken,
      v1::Measure::descriptor()->FindFieldByNumber(measure.kind_case()));
}

// Reflection's other accessors would move the numbers one call at a time.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
const List& ListIn(const Message& message, const FieldDescriptor* field) {
  return message.GetReflection()->GetRepeatedField<double>(message, field);
}
List& MutableListIn(Message& message, const FieldDescriptor* field) {
  return *message.GetReflection()->MutableRepeatedField<double>(&message,
                                                                field);
}
#pragma GCC diagnostic pop

std::vector<const FieldDescriptor*> FieldsOf(const Message& message) {
  std::vector<const FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  return fields;
}

bool HoldsOnlyNumbers(const Message& message) {
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    if (message.GetDescriptor()->field(i)->type() !=
        FieldDescriptor::TYPE_DOUBLE)
      return false;
  }
  return true;
}

// A part would drop such a field, where the service refuses it.
bool HasUnknownFields(const Message& message) {
  return !message.GetReflection()->GetUnknownFields(message).empty();
}

bool IsWellFormed(const v1::Matrix& matrix) {
  return matrix.rows() > 0 && matrix.columns() > 0 &&
         matrix.values_size() % matrix.columns() == 0 &&
         matrix.values_size() / matrix.columns() == matrix.rows();
}

// One measure of the tree, with what is needed to cut it.
class Cuttable {
 public:
  // `stated` is the dimension that the measure above gives it, or 0.
  static std::optional<Cuttable> Of(const v1::Measure& measure,
                                    int64_t stated = 0, int depth = 0) {
    if (depth > kDeepestMeasure || measure.dimension() < 0 ||
        measure.kind_case() == v1::Measure::KIND_NOT_SET ||
        HasUnknownFields(measure) || HasUnknownFields(KindOf(measure))) {
      return std::nullopt;
    }
    Cuttable node(measure);
    if (measure.dimension() > 0 && stated > 0 && measure.dimension() != stated)
      return std::nullopt;
    stated = std::max(stated, measure.dimension());
    if (!node.Read(stated, depth + 1)) return std::nullopt;
    if (stated == 0 || stated == node.dimension_) return node;
    if (node.dimension_ != 1 || !node.stretches_) return std::nullopt;
    node.dimension_ = stated;
    return node;
  }

  int64_t dimension() const { return dimension_; }
  int64_t numbers_per_coordinate() const { return numbers_; }
  bool is_draws() const { return is_draws_; }

  v1::Measure Take(Runs runs) const {
    v1::Measure taken;
    const v1::Measure& whole = *measure_;
    if (whole.has_marginal()) return parts_[0].Take(RunsInSource(runs));
    if (whole.has_product()) {
      TakeFactors(runs, *taken.mutable_product());
      return taken;
    }
    if (whole.has_draws()) {
      TakeDraws(runs, *taken.mutable_draws());
      return taken;
    }
    if (whole.has_gaussian()) {
      TakeGaussian(runs, *taken.mutable_gaussian());
      return taken;
    }
    taken.set_dimension(CountOf(runs));
    if (whole.has_mixture()) {
      *taken.mutable_mixture()->mutable_weights() = whole.mixture().weights();
      for (const Cuttable& component : parts_)
        *taken.mutable_mixture()->add_components() = component.Take(runs);
    } else if (whole.has_spike_and_slab()) {
      v1::SpikeAndSlab& law = *taken.mutable_spike_and_slab();
      TakeList(whole.spike_and_slab().spike_weight(), runs,
               *law.mutable_spike_weight());
      *law.mutable_slab() = TakeInner(whole.spike_and_slab().slab(), runs);
    } else if (whole.has_truncated()) {
      v1::Truncated& law = *taken.mutable_truncated();
      TakeList(whole.truncated().lower(), runs, *law.mutable_lower());
      TakeList(whole.truncated().upper(), runs, *law.mutable_upper());
      *law.mutable_measure() = TakeInner(whole.truncated().measure(), runs);
    } else if (whole.has_independent()) {
      *taken.mutable_independent() = whole.independent();
    } else {
      TakeFamily(runs, SameKindIn(whole, taken));
    }
    return taken;
  }

 private:
  explicit Cuttable(const v1::Measure& measure) : measure_(&measure) {}

  // Each of these returns whether the measure can be cut so far.
  bool Read(int64_t stated, int depth) {
    const v1::Measure& whole = *measure_;
    if (whole.has_marginal()) return ReadMarginal(depth);
    if (whole.has_product()) return ReadProduct(depth);
    if (whole.has_mixture()) return ReadMixture(stated, depth);
    if (whole.has_draws()) {
      const v1::Matrix& values = whole.draws().values();
      is_draws_ = true;
      return IsWellFormed(values) && Cover(values.columns(), values.rows());
    }
    if (whole.has_gaussian()) {
      // The marginals of a precision need all its coordinates.
      const v1::LowRank& covariance = whole.gaussian().low_rank_covariance();
      return IsWellFormed(covariance.factor()) &&
             covariance.factor().rows() > 1 &&
             Cover(covariance.factor().rows(), covariance.factor().columns()) &&
             Cover(covariance.diagonal()) && Cover(whole.gaussian().mean());
    }
    stretches_ = is_independent_ = true;
    if (whole.has_spike_and_slab()) {
      if (!AddPart(whole.spike_and_slab().slab(), 0, depth)) return false;
      const Cuttable& slab = parts_[0];
      return Cover(whole.spike_and_slab().spike_weight()) &&
             (slab.dimension_ == 1 ||
              (slab.is_independent_ && !slab.measure_->has_product() &&
               Cover(slab.dimension_, slab.numbers_)));
    }
    if (whole.has_truncated()) {
      if (!AddPart(whole.truncated().measure(), 0, depth)) return false;
      const Cuttable& inner = parts_[0];
      return !inner.is_draws_ && Cover(whole.truncated().lower()) &&
             Cover(whole.truncated().upper()) &&
             (inner.dimension_ == 1 ||
              (inner.is_independent_ &&
               Cover(inner.dimension_, inner.numbers_)));
    }
    if (whole.has_independent()) {
      return AddPart(whole.independent(), 0, depth) &&
             parts_[0].dimension_ == 1 && !parts_[0].is_draws_;
    }
    // A radial law is the one such kind whose coordinates depend on one
    // another.
    const Message& family = KindOf(whole);
    return HoldsOnlyNumbers(family) && !whole.has_radial() &&
           std::ranges::all_of(
               FieldsOf(family), [&](const FieldDescriptor* field) {
                 return !field->is_repeated() || Cover(ListIn(family, field));
               });
  }

  bool Cover(int64_t dimension, int64_t numbers) {
    if (dimension_ != 1 && dimension_ != dimension) return false;
    dimension_ = dimension;
    numbers_ += numbers;
    return true;
  }
  bool Cover(const List& list) {
    return list.size() <= 1 || Cover(list.size(), 1);
  }

  bool AddPart(const v1::Measure& measure, int64_t stated, int depth) {
    std::optional<Cuttable> part = Of(measure, stated, depth);
    if (!part) return false;
    parts_.push_back(*std::move(part));
    return true;
  }

  bool ReadMixture(int64_t stated, int depth) {
    for (const v1::Measure& component : measure_->mixture().components()) {
      if (!AddPart(component, stated, depth) ||
          parts_.back().dimension_ != parts_[0].dimension_ ||
          !Cover(parts_.back().dimension_, parts_.back().numbers_)) {
        return false;
      }
    }
    stretches_ = is_independent_ = dimension_ == 1;
    return !parts_.empty();
  }

  // Runs may separate a factor's coordinates, so these must be independent.
  bool ReadProduct(int depth) {
    constexpr int64_t kMostInFactor = int64_t{1}
                                      << 32;  // So that no sum overflows.
    dimension_ = 0;
    for (const v1::Measure& factor : measure_->product().factors()) {
      if (!AddPart(factor, 0, depth) || !parts_.back().is_independent_ ||
          parts_.back().dimension_ > kMostInFactor) {
        return false;
      }
      starts_.push_back(dimension_);
      dimension_ += parts_.back().dimension_;
      numbers_ = std::max({numbers_, parts_.back().numbers_, int64_t{1}});
    }
    is_independent_ = true;
    return !parts_.empty();
  }

  bool ReadMarginal(int depth) {
    if (!AddPart(measure_->marginal().measure(), 0, depth)) return false;
    const auto& listed = measure_->marginal().coordinates();
    std::vector<int64_t> sorted(listed.begin(), listed.end());
    std::ranges::sort(sorted);
    if (sorted.empty() || sorted[0] < 0 ||
        sorted.back() >= parts_[0].dimension_ ||
        std::ranges::adjacent_find(sorted) != sorted.end()) {
      return false;
    }
    is_draws_ = parts_[0].is_draws_;
    return Cover(listed.size(), parts_[0].numbers_);
  }

  std::vector<Run> RunsInSource(Runs runs) const {
    std::vector<Run> in_source;
    for (const Run& run : runs) {
      for (int64_t i = run.first; i < run.first + run.count; ++i)
        AddRun({measure_->marginal().coordinates(static_cast<int>(i)), 1},
               in_source);
    }
    return in_source;
  }

  // Of the one measure that this one holds. A law on the line serves all runs.
  v1::Measure TakeInner(const v1::Measure& inner, Runs runs) const {
    return parts_[0].dimension_ == 1 ? inner : parts_[0].Take(runs);
  }

  void TakeFamily(Runs runs, Message& taken) const {
    const Message& family = KindOf(*measure_);
    for (const FieldDescriptor* field : FieldsOf(family)) {
      if (field->is_repeated()) {
        TakeList(ListIn(family, field), runs, MutableListIn(taken, field));
      } else {
        taken.GetReflection()->SetDouble(
            &taken, field, family.GetReflection()->GetDouble(family, field));
      }
    }
  }

  // Runs that follow one another in one factor stay one factor.
  void TakeFactors(Runs runs, v1::Product& taken) const {
    std::vector<std::pair<size_t, std::vector<Run>>> factors;
    for (Run rest : runs) {
      while (rest.count > 0) {
        const size_t k =
            std::ranges::upper_bound(starts_, rest.first) - starts_.begin() - 1;
        const int64_t first = rest.first - starts_[k];
        const int64_t count =
            std::min(rest.count, parts_[k].dimension_ - first);
        if (factors.empty() || factors.back().first != k)
          factors.push_back({k, {}});
        factors.back().second.push_back({first, count});
        rest = {rest.first + count, rest.count - count};
      }
    }
    for (const auto& [k, own] : factors)
      *taken.add_factors() = parts_[k].Take(own);
  }

  void TakeDraws(Runs runs, v1::Draws& taken) const {
    const v1::Draws& draws = measure_->draws();
    v1::Matrix& values = *taken.mutable_values();
    values.set_rows(draws.values().rows());
    values.set_columns(CountOf(runs));
    values.mutable_values()->Reserve(
        static_cast<int>(values.rows() * values.columns()));
    for (int64_t row = 0; row < values.rows(); ++row) {
      AppendRuns(draws.values().values().data() + row * dimension_, runs, 1,
                 *values.mutable_values());
    }
    *taken.mutable_log_weights() = draws.log_weights();
    *taken.mutable_chain_lengths() = draws.chain_lengths();
    taken.set_kind(draws.kind());
    if (draws.has_significant_digits())
      taken.set_significant_digits(draws.significant_digits());
  }

  void TakeGaussian(Runs runs, v1::Gaussian& taken) const {
    const v1::LowRank& whole = measure_->gaussian().low_rank_covariance();
    v1::LowRank& covariance = *taken.mutable_low_rank_covariance();
    TakeList(measure_->gaussian().mean(), runs, *taken.mutable_mean());
    TakeList(whole.diagonal(), runs, *covariance.mutable_diagonal());
    v1::Matrix& factor = *covariance.mutable_factor();
    factor.set_rows(CountOf(runs));
    factor.set_columns(whole.factor().columns());
    AppendRuns(whole.factor().values().data(), runs, factor.columns(),
               *factor.mutable_values());
    if (whole.has_middle()) *covariance.mutable_middle() = whole.middle();
  }

  const v1::Measure* measure_;
  std::vector<Cuttable> parts_;
  std::vector<int64_t> starts_;  // Of a product's factors.
  int64_t dimension_ = 1;
  int64_t numbers_ = 0;
  bool stretches_ = false;
  bool is_independent_ = false;
  bool is_draws_ = false;
};

class MeasureSource final : public CoordinateSource {
 public:
  MeasureSource(Cuttable root, std::vector<core::Variable> variables)
      : root_(std::move(root)), variables_(std::move(variables)) {}

  int64_t dimension() const override { return root_.dimension(); }
  const std::vector<core::Variable>& variables() const override {
    return variables_;
  }
  int64_t numbers_per_coordinate() const override {
    return root_.numbers_per_coordinate();
  }
  bool is_draws() const override { return root_.is_draws(); }
  absl::StatusOr<v1::Measure> Take(Runs runs) const override {
    return root_.Take(runs);
  }

 private:
  Cuttable root_;
  std::vector<core::Variable> variables_;
};

}  // namespace

std::unique_ptr<CoordinateSource> SourceOf(const v1::Measure& measure) {
  std::optional<Cuttable> root = Cuttable::Of(measure);
  if (!root) return nullptr;
  std::vector<core::Variable> variables;
  for (const v1::Variable& each : measure.variables()) {
    if (!each.dimensions().empty() && !each.shape().empty() &&
        each.dimensions_size() != each.shape_size()) {
      return nullptr;
    }
    variables.push_back(VariableOf(each));
  }
  if (!core::CheckVariablesCover("variables", variables, root->dimension())
           .ok())
    return nullptr;
  return std::make_unique<MeasureSource>(*std::move(root),
                                         std::move(variables));
}

}  // namespace localmass::parts

#include "core/testing/cases.h"

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/measure/node.h"
#include "localmass/core/low_rank.h"

namespace localmass::core {
namespace {

using Json = nlohmann::json;

Values ValuesOf(const Json& json) {
  return json.is_array() ? json.get<Values>() : Values{json.get<double>()};
}

Matrix MatrixOf(const Json& rows) {
  Matrix matrix{std::ssize(rows), std::ssize(rows[0])};
  for (const Json& row : rows) {
    matrix.values.insert(matrix.values.end(), row.begin(), row.end());
  }
  return matrix;
}

absl::StatusOr<Measure> MeasureOf(const Json& spec) {
  const std::string name = spec[0];
  const auto values = [&](int i) { return ValuesOf(spec[i]); };
  const auto measures = [&](int i) {
    std::vector<Measure> list;
    for (const Json& part : spec[i]) list.push_back(MeasureOf(part).value());
    return list;
  };
  if (name == "mixture") return Mixture(values(1), measures(2));
  if (name == "product") return Product(measures(1));
  if (name == "atom") return Atom(values(1));
  if (name == "radial") return Radial(values(1), spec[2], spec[3], spec[4]);
  if (name == "factor") return GaussianFromFactor(values(1), MatrixOf(spec[2]));
  if (name == "covariance") {
    return GaussianFromCovariance(values(1), MatrixOf(spec[2]));
  }
  if (name == "precision") {
    return GaussianFromPrecision(values(1), MatrixOf(spec[2]));
  }
  if (name.starts_with("low_rank_")) {
    const LowRank matrix{values(2), MatrixOf(spec[3]), MatrixOf(spec[4])};
    return name == "low_rank_covariance"
               ? GaussianFromLowRankCovariance(values(1), matrix)
               : GaussianFromLowRankPrecision(values(1), matrix);
  }
  if (name == "spike_and_slab") {
    return SpikeAndSlab(values(1), MeasureOf(spec[2]).value());
  }
  if (name == "truncated") {
    // JSON has no infinities, so a missing end is an empty list.
    return Truncated(MeasureOf(spec[1]).value(), values(2), values(3));
  }
  if (name == "independent") return Independent(MeasureOf(spec[1]).value());
  if (name == "hard_concrete") {
    return HardConcrete(values(1), values(2), {spec[3], spec[4], spec[5]});
  }
  if (name == "geometric_normal") {
    return GeometricNormal(spec[1], spec[2], spec[3]);
  }
  std::vector<Values> parameters;
  for (int i = 1; i < std::ssize(spec); ++i) parameters.push_back(values(i));
  return MeasureOfFamily(*FindFamily(name), std::move(parameters));
}

}  // namespace

std::vector<Case> ReadCases(const std::string& topic) {
  std::vector<Case> cases;
  std::ifstream file("core/testing/references/" + topic + ".jsonl");
  for (std::string line; std::getline(file, line);) {
    const Json json = Json::parse(line);
    Case& added = cases.emplace_back(
        Case{.text = line,
             .measure = MeasureOf(json["measure"]).value(),
             .balls = {.center = ValuesOf(json.value("center", Json::array())),
                       .radii = ValuesOf(json["radius"])},
             .alpha = json.value("alpha", 0.5)});
    if (json.contains("approximation")) {
      added.approximation = MeasureOf(json["approximation"]).value();
    }
    for (const Json& log : json["logs"]) {
      added.logs.push_back(log.is_string() ? std::stod(log.get<std::string>())
                                           : log.get<double>());
    }
  }
  return cases;
}

Measure ParseMeasure(const std::string& json) {
  return MeasureOf(Json::parse(json)).value();
}

Measure GeometricNormal(int64_t dimension, double condition, double offset) {
  Values means;
  Values scales;
  for (int64_t j = 0; j < dimension; ++j) {
    const double place =
        static_cast<double>(j) / static_cast<double>(dimension - 1);
    scales.push_back(std::pow(condition, -place / 2));
    means.push_back(offset * scales.back());
  }
  return Normal(means, scales).value();
}

}  // namespace localmass::core

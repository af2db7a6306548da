#include "core/sampler/slice_draws.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "core/sampler/limits.h"

namespace localmass::core {

namespace {

// Where each chain's draws go: a row for each kept block, slice after slice.
// Every slice's blocks are spread over the whole chain, so that any stretch of
// it is a fair sample.
Eigen::MatrixXi ColumnsOfDraws(absl::Span<const SliceRecord> records,
                               GradientSource& source) {
  int length = 0;
  for (const SliceRecord& record : records)
    length += static_cast<int>(record.kept.size());
  Eigen::MatrixXi columns(length, kChainsInSlice);
  for (int chain = 0; chain < kChainsInSlice; ++chain) {
    std::vector<std::pair<double, int>> times;
    for (const SliceRecord& record : records) {
      const auto count = static_cast<int>(record.kept.size());
      for (int i = 0; i < count; ++i)
        times.emplace_back((i + source.Uniform()) / count, times.size());
    }
    std::ranges::sort(times);
    for (int i = 0; i < length; ++i)
      columns(times[i].second, chain) = chain * length + i;
  }
  return columns;
}

}  // namespace

ChainDraws SpreadSliceDraws(const SliceAxis& axis,
                            absl::Span<const Frame> frames,
                            absl::Span<const SliceRecord> records,
                            const Eigen::VectorXd& levels,
                            GradientSource& source) {
  const Eigen::MatrixXi columns = ColumnsOfDraws(records, source);
  ChainDraws draws{Eigen::MatrixXd(frames[0].center.size(), columns.size()),
                   std::vector<double>(columns.size()), kChainsInSlice};
  Eigen::Index block = 0;
  const Eigen::Index last = std::ssize(frames) - 1;
  for (Eigen::Index k = 0; k <= last; ++k) {
    const SliceRecord& record = records[k];
    if (record.kept.empty()) continue;
    const Frame& frame = frames[k];
    const std::array neighbours = {&frames[std::max<Eigen::Index>(k - 1, 0)],
                                   &frames[std::min(k + 1, last)]};
    const std::array stretches = {axis.StretchBetween(frame, *neighbours[0]),
                                  axis.StretchBetween(frame, *neighbours[1])};
    source.SpendOnAlgebra(3 * frame.axes.rows(), frame.axes.cols());
    const double width = (neighbours[1]->place - neighbours[0]->place) / 2;
    const double log_share =
        levels[k] + std::log(width / static_cast<double>(record.kept.size()));
    for (size_t i = 0; i < record.kept.size(); ++i, ++block) {
      for (int chain = 0; chain < kChainsInSlice; ++chain) {
        const double offset =
            (neighbours[0]->place - frame.place) / 2 + width * source.Uniform();
        const int side = offset < 0 ? 0 : 1;
        const Frame& other = *neighbours[side];
        const auto& [directions, logs] = stretches[side];
        const double share = offset / (other.place - frame.place);
        const Eigen::ArrayXd turned =
            directions.transpose() * record.kept[i].col(chain);
        const Eigen::VectorXd z =
            directions * (turned * (share * logs.array()).exp()).matrix();
        const int column = columns(block, chain);
        draws.points.col(column) = frame.center +
                                   share * (other.center - frame.center) +
                                   frame.axes * z;
        draws.log_weights[column] = log_share + frame.log_volume +
                                    share * logs.sum() -
                                    record.kept_logs[i][chain];
      }
    }
  }
  const Eigen::VectorXd logs = source.At(draws.points).logs;
  for (Eigen::Index i = 0; i < logs.size(); ++i)
    draws.log_weights[i] += logs[i];
  return draws;
}

}  // namespace localmass::core

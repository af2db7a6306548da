#include "client/report/html/overlay_plot.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/report/audit_words.h"
#include "client/report/ball_text.h"
#include "client/report/html/blocks.h"
#include "client/report/html/drawing.h"
#include "client/report/html/linear_axis.h"
#include "client/report/html/log_axis.h"
#include "client/report/number_text.h"

namespace localmass::report::html {
namespace {

// Bins in which both sides have less do not stretch the axis.
constexpr double kLeastShownMass = 2e-4;
constexpr double kNarrowestShade = 4;  // In pixels.
constexpr int kMostNamedAtoms = 3;

struct Bin {
  double from;
  double to;
  double log_p;  // Of the densities.
  double log_q;
};

struct Atom {
  double place;
  double p;
  double q;
};

struct Contents {
  explicit Contents(const v1::Histogram& histogram) {
    const int count =
        std::min({histogram.edges_size() - 1, histogram.target_masses_size(),
                  histogram.approximation_masses_size()});
    for (int i = 0; i < count; ++i) {
      const double from = histogram.edges(i);
      const double to = histogram.edges(i + 1);
      const double p = histogram.target_masses(i);
      const double q = histogram.approximation_masses(i);
      places.Include({from, from, to});
      if (from == to) {
        atoms.push_back({from, p, q});
        continue;
      }
      const double log_width = std::log(to - from);
      bins.push_back(
          {from, to, std::log(p) - log_width, std::log(q) - log_width});
      if (std::max(p, q) < kLeastShownMass) continue;
      densities.Include(Reading::Exact(std::log(std::max(p, q)) - log_width));
    }
  }

  std::vector<Bin> bins;
  std::vector<Atom> atoms;
  Extent places;
  Extent densities;  // Of the greater side in each bin.
};

// A step for each bin, `shift` above its density. What is too low for the axis
// runs along its foot.
std::vector<Pixel> Steps(const std::vector<Bin>& bins, double Bin::*density,
                         double shift, const PlotAxis& x, const PlotAxis& y) {
  std::vector<Pixel> steps;
  for (const Bin& bin : bins) {
    const double log = bin.*density + shift;
    const double height =
        std::isfinite(log) ? std::clamp(y.Position(log), kPlotTop, kPlotBottom)
                           : kPlotBottom;
    steps.push_back({x.Position(bin.from), height});
    steps.push_back({x.Position(bin.to), height});
  }
  return steps;
}

Markup Shade(const Ends& region, const PlotAxis& x) {
  const double left = x.Position(region.lower);
  const double right = x.Position(region.upper);
  const double margin = std::max(kNarrowestShade - (right - left), 0.0) / 2;
  return Group(Role::kRegion, Rectangle("band", {left - margin, kPlotTop},
                                        {right + margin, kPlotBottom}));
}

// An atom has no density, so its stem shows its mass as a share of the frame.
Markup Stem(Role role, double mass, double across) {
  if (mass == 0) return {};
  const Pixel top = {across, std::lerp(kPlotBottom, kPlotTop + 4, mass)};
  return Group(role, Join(Path("curve", {{across, kPlotBottom}, top}),
                          Circle("atom", top, 3)));
}

Markup Draw(Contents contents, const v1::Finding& finding, double log_factor) {
  Extent& densities = contents.densities;
  if (densities.least <= densities.greatest)
    densities.Include({densities.least, densities.least - 2 * log_factor,
                       densities.greatest + log_factor});
  using enum PlotAxis::Direction;
  const LogAxis y(densities, kUpward, kPlotBottom, kPlotTop);
  const double right = kPlotWidth - 8;
  const LinearAxis x(contents.places, kRightward, LeftMargin(y), right);
  const auto steps = [&](double Bin::*density, double shift) {
    return Steps(contents.bins, density, shift, x, y);
  };
  std::vector<Pixel> band = steps(&Bin::log_p, log_factor);
  const std::vector<Pixel> foot = steps(&Bin::log_p, -log_factor);
  band.insert(band.end(), foot.rbegin(), foot.rend());
  Markup drawing =
      Join(Frame(x, "value", y, "density", right), Shade(RegionOf(finding), x),
           Group(Role::kAllowed, Path("band", band)),
           Group(Role::kTarget, Path("curve", steps(&Bin::log_p, 0))),
           Group(Role::kApproximation, Path("curve", steps(&Bin::log_q, 0))));
  for (const Atom& atom : contents.atoms) {
    drawing +=
        Join(Stem(Role::kTarget, atom.p, x.Position(atom.place) - 1),
             Stem(Role::kApproximation, atom.q, x.Position(atom.place) + 1));
  }
  return Svg(kPlotWidth, kPlotHeight,
             "Plot of the two densities of " + Name(finding), drawing);
}

std::string Caption(const v1::Finding& finding,
                    const std::vector<Atom>& atoms) {
  std::string caption = absl::StrCat(
      "In ", RegionText(finding), ", p is ", MassCell(finding.ball().target()),
      " and q is ", MassCell(finding.ball().approximation()), ".");
  if (atoms.empty()) return caption;
  caption += " A vertical line is an atom; one of mass 1 would reach the top.";
  if (atoms.size() > kMostNamedAtoms) return caption;
  for (const Atom& atom : atoms) {
    absl::StrAppend(&caption, " At ", Rounded(atom.place), ", p has ",
                    Rounded(atom.p, 3), " and q has ", Rounded(atom.q, 3), ".");
  }
  return caption;
}

}  // namespace

Markup OverlayFigure(const v1::Finding& finding, double factor) {
  const Contents contents(finding.histogram());
  if (contents.bins.empty() || IsUndetermined(finding.ball())) return {};
  return Element(
      "figure", {{"class", "distributions overlay"}},
      Element("h2", {},
              Badge(VerdictWord(finding.verdict(), finding.differs())), " ",
              Name(finding), ": ", finding.diagnosis()),
      Element("ul", {{"class", "legend"}}, Key(Role::kTarget, "target p"),
              Key(Role::kApproximation, "approximation q"),
              Key(Role::kAllowed, "tolerated"), Key(Role::kRegion, "region")),
      Draw(contents, finding, std::log(std::max(factor, 1.0))),
      Element("figcaption", {}, Caption(finding, contents.atoms)));
}

}  // namespace localmass::report::html

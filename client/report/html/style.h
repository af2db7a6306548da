#ifndef LOCALMASS_CLIENT_REPORT_HTML_STYLE_H_
#define LOCALMASS_CLIENT_REPORT_HTML_STYLE_H_

namespace localmass::report::html {

// Blue and orange stay apart in the common kinds of colour blindness.
inline constexpr char kStyle[] = R"css(
:root {
  color-scheme: light dark;
  --page: #fff; --panel: #f3f5f8; --ink: #1b2330; --muted: #535e6e;
  --rule: #dfe3ea; --target: #1660b8; --approximation: #c2500a;
  --ratio: #6b3fa8; --lost: #b3212b; --gained: #6b3fa8; --kept: #17703f;
  --warning: #fff5d9; --warning-edge: #a87400; --region: #946400;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    --page: #14181f; --panel: #1f2631; --ink: #e7ebf1; --muted: #a6b0bf;
    --rule: #323b49; --target: #74b2ff; --approximation: #ffa362;
    --ratio: #c5a6f5; --lost: #ff9198; --gained: #c5a6f5; --kept: #6fd39a;
    --warning: #332a10; --warning-edge: #e0b040; --region: #e0b040;
  }
}
body {
  margin: 0; background: var(--page); color: var(--ink);
  font: 1rem/1.5 system-ui, "Segoe UI", Roboto, "Liberation Sans", sans-serif;
}
main { max-width: 64rem; margin: auto; padding: 1.5rem 1.25rem 3rem; }
h1 { margin: 0 0 .6rem; font-size: 1.7rem; line-height: 1.2; }
h1 small { display: block; font-size: .9rem; color: var(--muted); }
h2 { margin: 0 0 .4rem; font-size: 1.1rem; }
section, figure { margin: 1.6rem 0 0; min-width: 0; }
p, li, dd { overflow-wrap: anywhere; }
ul { margin: 0; padding-left: 1.2rem; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .1rem 1rem; margin: 0; }
dt, figcaption, thead th { color: var(--muted); }
dd { margin: 0; }
header dd, code { font: .9rem/1.5rem ui-monospace, "DejaVu Sans Mono", monospace; }
figcaption { margin-top: .4rem; font-size: .875rem; }

.conclusion, .warnings {
  margin: 1rem 0 0; padding: .75rem 1rem; border-radius: .3rem;
  border-left: .3rem solid var(--verdict, var(--muted)); background: var(--panel);
}
.conclusion { font-size: 1.1rem; }
.warnings { --verdict: var(--warning-edge); background: var(--warning); }
.warnings h2 { margin: 0; font-size: 1rem; }
.lost { --verdict: var(--lost); }
.gained { --verdict: var(--gained); }
.differs { --verdict: var(--approximation); }
.kept { --verdict: var(--kept); }
.badge {
  padding: .05rem .55rem; border: 1px solid; border-radius: 1rem; white-space: nowrap;
  color: var(--verdict, var(--muted)); font-size: .85rem; font-weight: 600;
}

.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: .875rem; font-variant-numeric: tabular-nums; }
th, td { padding: .25rem .5rem; border-bottom: 1px solid var(--rule); text-align: right; white-space: nowrap; }
thead th { border-color: var(--muted); font-weight: 600; vertical-align: bottom; white-space: normal; }
tr > :first-child, .findings th, .findings td { text-align: left; }
td.words { min-width: 10rem; white-space: normal; }
tbody th { font-weight: 600; }
.numbers tbody tr:hover { background: var(--panel); }
.findings tr > * { padding-block: 0; }
.findings tbody th { min-width: 6rem; white-space: normal; overflow-wrap: anywhere; }
.findings .strip { width: 310px; padding: 0; text-align: center; }

.plots { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr)); gap: 0 2rem; }
.curves { max-width: 40rem; }
.curves > svg { width: 100%; }
.intervals dl { grid-template-columns: fit-content(30%) minmax(0, 1fr); align-items: center; }
.intervals dt { padding-bottom: 1.2rem; color: inherit; font-size: .875rem; font-weight: 600; overflow-wrap: anywhere; }
.intervals dd svg { max-width: 100%; }
.legend { display: flex; flex-wrap: wrap; gap: 0 1.1rem; margin-bottom: .3rem; padding: 0; font-size: .875rem; }
.legend li { display: flex; align-items: center; gap: .35rem; }
svg { display: block; flex: none; }
text { fill: var(--muted); font-size: 13px; font-weight: 400; }
tspan { font-size: 10px; }
.x { text-anchor: middle; }
.y { text-anchor: end; }
.upright { transform: rotate(-90deg); }
polyline { fill: none; stroke: currentColor; stroke-width: 1.3; stroke-linejoin: round; }
.grid { stroke: var(--rule); stroke-width: 1; }
.frame, .break { stroke: var(--muted); stroke-width: 1; }
.break { stroke-dasharray: 1 3; }
.curve { stroke-width: 1.8; }
.band { fill: currentColor; stroke: none; opacity: .16; }
.swath { stroke-width: 12; opacity: .16; }
circle { fill: currentColor; }
.target { color: var(--target); }
.approximation { color: var(--approximation); }
.approximation .curve { stroke-dasharray: 6 3; }
.approximation .dot { stroke-width: 1.6; }
.ratio, .asymptotic { color: var(--ratio); }
.region { color: var(--region); }
.point { opacity: .3; }
.point.inside { opacity: .9; }
.approximation .point { fill: none; stroke: currentColor; stroke-width: 1.1; }
.distributions { max-width: 40rem; }
.distributions > svg { width: 100%; }
.distributions h2 { overflow-wrap: anywhere; }
.distributions .approximation .curve { stroke-dasharray: 4 1.5; }
.allowed, .guide { color: var(--muted); }
.guide .curve { stroke-width: 1.2; stroke-dasharray: 5 3; }

@media print {
  figure, tr { break-inside: avoid; }
  .scroll { overflow: visible; }
  table { font-size: .7rem; }
  td { white-space: normal; }
  .findings .strip, .strip svg { width: 220px; }
}
)css";

}  // namespace localmass::report::html

#endif  // LOCALMASS_CLIENT_REPORT_HTML_STYLE_H_

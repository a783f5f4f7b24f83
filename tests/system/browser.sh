#!/usr/bin/env bash
# Opens a report of 1,000 shapes in headless Chromium, at the widths of a desktop and a phone.
# The screenshots are left in build/screenshots.
source "$(dirname "$0")/common.sh"
install_missing chromium fonts-dejavu-core

PYTHONPATH=benchmarks python3 - "$scratch/gpu.csv" <<'END'
import pathlib, sys
from measure_scale import write_table
write_table(pathlib.Path(sys.argv[1]), ((shape, config) for shape in range(1000) for config in range(24)))
END
"$gemmsmith" import "$scratch/gpu.csv" --db "$scratch/timings.db" --device '<b>Made-up</b> GPU' >/dev/null
"$gemmsmith" fit --db "$scratch/timings.db" --out "$scratch/model.json" >/dev/null
"$gemmsmith" report --db "$scratch/timings.db" --model "$scratch/model.json" --out "$scratch/report.html"

# The report allows no scripts, so a page around it does the measuring.
cat >"$scratch/probe.html" <<'END'
<body><script>
function probe(frame) {
  const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  const box = element => element.getBoundingClientRect();
  const isOutside = (inner, outer) => inner.left < outer.left - 1 || inner.right > outer.right + 1 ||
                                      inner.top < outer.top - 1 || inner.bottom > outer.bottom + 1;
  const root = page.documentElement;
  document.body.append(`${frame.width}: heading=${all('h2')[0].firstChild.data} shapes=${all('.shape').length} ` +
      `pictures=${all('svg').filter(each => box(each).height > 100).length} ` +
      `clipped=${all('svg text').filter(each => isOutside(box(each), box(each.ownerSVGElement))).length} ` +
      `overflow=${root.scrollWidth - root.clientWidth} short=${root.scrollHeight < 7000} ` +
      `loaded=${frame.contentWindow.performance.getEntriesByType('resource').length};`);
}
</script>
<iframe src="report.html" width="1280" onload="probe(this)"></iframe>
<iframe src="report.html" width="400" onload="probe(this)"></iframe>
END
browse() {
  timeout 120 chromium --headless --no-sandbox --disable-gpu --disable-background-networking --no-proxy-server \
    --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir="$scratch/profile" "$@" 2>/dev/null
}
measured=$(browse --allow-file-access-from-files --dump-dom "file://$scratch/probe.html" | tail -n 3)
mkdir -p build/screenshots
for width in 1280 400; do
  expect "$width: heading=&lt;b&gt;Made-up&lt;/b&gt; GPU +shapes=1000 pictures=5 clipped=0 overflow=0 short=true loaded=0;" "$measured"
  browse --window-size="$width,4200" --screenshot="build/screenshots/report-$width.png" "file://$scratch/report.html"
done

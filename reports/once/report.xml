<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="4" failures="0" errors="0">
  <testsuite name="lidar-audit" tests="4" failures="0" errors="0">
    <testcase classname="lidar-audit.once.declared" name="rays"/>
    <testcase classname="lidar-audit.once.declared" name="distance"/>
    <testcase classname="lidar-audit.once.declared" name="origins"/>
    <testcase classname="lidar-audit.once.declared" name="evidence"/>
    <system-out>warning[pairs-skipped]
  1 pair set aside because a pose is all zeros or not rigid (first:
  data/000002/lidar_roof/1616103604000.bin).
  mend    Nothing, for a partial download. Otherwise make sure that the pipeline leaves out the
          same pairs.

warning[time-gap]
  In 1 of 16 pairs the time between the scans is over 1.5 times the usual: 1.00 s against 0.50 s in
  the worst.
  present data/000001/lidar_roof/1616100003000.bin
  scan    data/000001/lidar_roof/1616100004000.bin
  mend    Choose futures by timestamp, or leave out the pairs that span a gap.

note[code-not-observed]
  This audits what the config says. The pipeline&apos;s code was not run.
  mend    To audit the code itself, record its samples and pass `--recording DIR`.

Checks of the convention corrected
  check     result  figure             mean  worst       gate
  rays      pass    valid share       84.8%  76.8%  min 25.0%
  distance  pass    target error (m)  0.000  0.000  max 0.100
  origins   pass    origin error (m)  0.000  0.000  max 0.100
  Measured 16 of 16 pairs, in 2 of 2 sequences of ../sample_scans/once (once). Registration judged
  the poses of 16 of 16 pairs.

PASS on declared evidence: 16 pairs, 2 warnings. Checked: rays, distance, origins. Not checked: the pipeline&apos;s code.
</system-out>
  </testsuite>
</testsuites>

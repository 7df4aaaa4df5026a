<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="4" failures="0" errors="0">
  <testsuite name="lidar-audit" tests="4" failures="0" errors="0">
    <testcase classname="lidar-audit.nuscenes.declared" name="rays"/>
    <testcase classname="lidar-audit.nuscenes.declared" name="distance"/>
    <testcase classname="lidar-audit.nuscenes.declared" name="origins"/>
    <testcase classname="lidar-audit.nuscenes.declared" name="evidence"/>
    <system-out>note[code-not-observed]
  This audits what the config says. The pipeline&apos;s code was not run.
  mend    To audit the code itself, record its samples and pass `--recording DIR`.

Checks of the convention corrected
  check     result  figure             mean  worst       gate
  rays      pass    valid share       87.6%  80.0%  min 25.0%
  distance  pass    target error (m)  0.000  0.000  max 0.100
  origins   pass    origin error (m)  0.000  0.000  max 0.100
  Measured 13 of 13 pairs, in 2 of 2 sequences of ../sample_scans/nuscenes (nuscenes). Registration
  judged the poses of 13 of 13 pairs.

PASS on declared evidence: 13 pairs. Checked: rays, distance, origins. Not checked: the pipeline&apos;s code.
</system-out>
  </testsuite>
</testsuites>

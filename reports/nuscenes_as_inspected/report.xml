<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="4" failures="3" errors="0">
  <testsuite name="lidar-audit" tests="4" failures="3" errors="0">
    <testcase classname="lidar-audit.nuscenes.declared" name="rays">
      <failure type="future-rays-starved" message="13 of 13 pairs at offset 1 keep under 25.0% of their rays, or under 100 (gate: 5.0% of them). The worst keeps 0 of 6144; 6144 end outside the volume in x, 6144 in y and 6144 in z.">future-rays-starved: 13 of 13 pairs at offset 1 keep under 25.0% of their rays, or under 100 (gate: 5.0% of them). The worst keeps 0 of 6144; 6144 end outside the volume in x, 6144 in y and 6144 in z.
present: samples/LIDAR_TOP/simulated__LIDAR_TOP__1533100000000000.pcd.bin
scan: samples/LIDAR_TOP/simulated__LIDAR_TOP__1533100000500000.pcd.bin
mend: Map the future into the present scan&apos;s frame before the mask sees it.</failure>
    </testcase>
    <testcase classname="lidar-audit.nuscenes.declared" name="distance">
      <failure type="future-misplaced" message="In 13 of 13 pairs the future&apos;s targets are over 0.1 m out of place: 1725.109 m on average in those, and 1729.969 m in the worst, which is off by 1730.486 m of translation and 24.79 degrees of rotation. The convention `as-inspected` has `world-inverse-only`. This starves the loss too: 13 of 13 pairs at offset 1 keep too few rays, and the worst keeps 0 of 6144.">future-misplaced: In 13 of 13 pairs the future&apos;s targets are over 0.1 m out of place: 1725.109 m on average in those, and 1729.969 m in the worst, which is off by 1730.486 m of translation and 24.79 degrees of rotation. The convention `as-inspected` has `world-inverse-only`. This starves the loss too: 13 of 13 pairs at offset 1 keep too few rays, and the worst keeps 0 of 6144.
fault: `world-inverse-only`: Only the inverse of the future&apos;s world pose is applied.
wrong: T = inv(Wf)
right: T = inv(Wp) * Wf
present: samples/LIDAR_TOP/simulated__LIDAR_TOP__1533103601000000.pcd.bin
scan: samples/LIDAR_TOP/simulated__LIDAR_TOP__1533103601500000.pcd.bin
mend: Map the future&apos;s points and origin by `inv(world_from_present) * world_from_future`.</failure>
    </testcase>
    <testcase classname="lidar-audit.nuscenes.declared" name="origins">
      <failure type="origin-misplaced" message="The present origin is over 0.1 m from its place in 13 of 13 pairs, and 1.573 m in the worst: not augmented. The future origin is over 0.1 m from its place in 13 of 13 pairs, and 3517.166 m in the worst: not augmented.">origin-misplaced: The present origin is over 0.1 m from its place in 13 of 13 pairs, and 1.573 m in the worst: not augmented. The future origin is over 0.1 m from its place in 13 of 13 pairs, and 3517.166 m in the worst: not augmented.
present: samples/LIDAR_TOP/simulated__LIDAR_TOP__1533100000000000.pcd.bin
scan: samples/LIDAR_TOP/simulated__LIDAR_TOP__1533100000500000.pcd.bin
mend: Put each origin through every transform that its points go through, in the same order.</failure>
    </testcase>
    <testcase classname="lidar-audit.nuscenes.declared" name="evidence"/>
    <system-out>error[future-misplaced]
  In 13 of 13 pairs the future&apos;s targets are over 0.1 m out of place: 1725.109 m on average in
  those, and 1729.969 m in the worst, which is off by 1730.486 m of translation and 24.79 degrees of
  rotation. The convention `as-inspected` has `world-inverse-only`. This starves the loss too: 13 of
  13 pairs at offset 1 keep too few rays, and the worst keeps 0 of 6144.
  fault   `world-inverse-only`: Only the inverse of the future&apos;s world pose is applied.
  wrong   T = inv(Wf)
  right   T = inv(Wp) * Wf
  present samples/LIDAR_TOP/simulated__LIDAR_TOP__1533103601000000.pcd.bin
  scan    samples/LIDAR_TOP/simulated__LIDAR_TOP__1533103601500000.pcd.bin
  mend    Map the future&apos;s points and origin by `inv(world_from_present) * world_from_future`.

error[origin-misplaced]
  The present origin is over 0.1 m from its place in 13 of 13 pairs, and 1.573 m in the worst: not
  augmented. The future origin is over 0.1 m from its place in 13 of 13 pairs, and 3517.166 m in the
  worst: not augmented.
  present samples/LIDAR_TOP/simulated__LIDAR_TOP__1533100000000000.pcd.bin
  scan    samples/LIDAR_TOP/simulated__LIDAR_TOP__1533100000500000.pcd.bin
  mend    Put each origin through every transform that its points go through, in the same order.

note[code-not-observed]
  This audits what the config says. The pipeline&apos;s code was not run.
  mend    To audit the code itself, record its samples and pass `--recording DIR`.

Checks of the convention as-inspected (guess)
  check     result                  figure            mean  worst       gate
  rays      fail: future-misplaced  valid share       0.0%   0.0%  min 25.0%
  distance  fail: future-misplaced  target error (m)  1725   1730  max 0.100
  origins   fail: origin-misplaced  origin error (m)  1025   3517  max 0.100
  Measured 13 of 13 pairs, in 2 of 2 sequences of ../sample_scans/nuscenes (nuscenes). Registration
  judged the poses of 13 of 13 pairs. The rays are starved in 13 pairs.
  A convention marked (guess) was inferred from a reported symptom, and not read from code.

FAIL on declared evidence: 13 pairs, 2 errors. Checked: rays, distance, origins. Not checked: the pipeline&apos;s code.
</system-out>
  </testsuite>
</testsuites>

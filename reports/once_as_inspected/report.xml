<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="4" failures="2" errors="0">
  <testsuite name="lidar-audit" tests="4" failures="2" errors="0">
    <testcase classname="lidar-audit.once.declared" name="rays"/>
    <testcase classname="lidar-audit.once.declared" name="distance">
      <failure type="future-misplaced" message="In 13 of 16 pairs the future&apos;s targets are over 0.1 m out of place: 4.736 m on average in those, and 12.892 m in the worst, which is off by 5.957 m of translation and 34.77 degrees of rotation. The convention `as-inspected` has `quaternion-order` with `translation-dropped`.">future-misplaced: In 13 of 16 pairs the future&apos;s targets are over 0.1 m out of place: 4.736 m on average in those, and 12.892 m in the worst, which is off by 5.957 m of translation and 34.77 degrees of rotation. The convention `as-inspected` has `quaternion-order` with `translation-dropped`.
fault: `quaternion-order`: Every stored quaternion is read in the other order.
wrong: R = rotation(q taken as wxyz when it is xyzw, or the reverse)
right: R = rotation(q in the order that the dataset stores)
fault: `translation-dropped`: Only the rotation is applied.
wrong: p&apos; = R * p
right: p&apos; = R * p + t
present: data/000001/lidar_roof/1616100003000.bin
scan: data/000001/lidar_roof/1616100004000.bin
mend: Map the future&apos;s points and origin by `inv(world_from_present) * world_from_future`.</failure>
    </testcase>
    <testcase classname="lidar-audit.once.declared" name="origins">
      <failure type="origin-misplaced" message="The present origin is over 0.1 m from its place in 16 of 16 pairs, and 1.490 m in the worst: not augmented. The future origin is over 0.1 m from its place in 16 of 16 pairs, and 1.490 m in the worst: not augmented.">origin-misplaced: The present origin is over 0.1 m from its place in 16 of 16 pairs, and 1.490 m in the worst: not augmented. The future origin is over 0.1 m from its place in 16 of 16 pairs, and 1.490 m in the worst: not augmented.
present: data/000001/lidar_roof/1616100004500.bin
scan: data/000001/lidar_roof/1616100005000.bin
mend: Put each origin through every transform that its points go through, in the same order.</failure>
    </testcase>
    <testcase classname="lidar-audit.once.declared" name="evidence"/>
    <system-out>error[future-misplaced]
  In 13 of 16 pairs the future&apos;s targets are over 0.1 m out of place: 4.736 m on average in those,
  and 12.892 m in the worst, which is off by 5.957 m of translation and 34.77 degrees of rotation.
  The convention `as-inspected` has `quaternion-order` with `translation-dropped`.
  fault   `quaternion-order`: Every stored quaternion is read in the other order.
  wrong   R = rotation(q taken as wxyz when it is xyzw, or the reverse)
  right   R = rotation(q in the order that the dataset stores)
  fault   `translation-dropped`: Only the rotation is applied.
  wrong   p&apos; = R * p
  right   p&apos; = R * p + t
  present data/000001/lidar_roof/1616100003000.bin
  scan    data/000001/lidar_roof/1616100004000.bin
  mend    Map the future&apos;s points and origin by `inv(world_from_present) * world_from_future`.

error[origin-misplaced]
  The present origin is over 0.1 m from its place in 16 of 16 pairs, and 1.490 m in the worst: not
  augmented. The future origin is over 0.1 m from its place in 16 of 16 pairs, and 1.490 m in the
  worst: not augmented.
  present data/000001/lidar_roof/1616100004500.bin
  scan    data/000001/lidar_roof/1616100005000.bin
  mend    Put each origin through every transform that its points go through, in the same order.

warning[pairs-skipped]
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

Checks of the convention as-inspected
  check     result                  figure             mean  worst       gate
  rays      pass                    valid share       80.0%  54.2%  min 25.0%
  distance  fail: future-misplaced  target error (m)  3.848  12.89  max 0.100
  origins   fail: origin-misplaced  origin error (m)  0.679  1.490  max 0.100
  Measured 16 of 16 pairs, in 2 of 2 sequences of ../sample_scans/once (once). Registration judged
  the poses of 16 of 16 pairs.

FAIL on declared evidence: 16 pairs, 2 errors, 2 warnings. Checked: rays, distance, origins. Not checked: the pipeline&apos;s code.
</system-out>
  </testsuite>
</testsuites>

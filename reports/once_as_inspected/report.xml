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
    <system-out>../sample_scans/once (once): measured 16 of 16 pairs in 2 sequences.

Future rays
  convention    candidates  sampled  valid  share       95% CI  pairs  starved
  none                8035     6144   5212  84.8%  83.2%-86.9%     16        0
* as-inspected        8035     6144   4916  80.0%  74.6%-86.9%     16        0
  corrected           8035     6144   5212  84.8%  83.3%-86.9%     16        0
  Rays for each pair, mean over pairs. Share is valid over sampled. Offset 1. 16 pairs, declared
  evidence. The mask is endpoint, and the pipeline&apos;s row is as-inspected. * marks the gated row.

Distance to the present scan
                        worst pair (m)  -------------- mean over pairs (m) --------------
  convention            all  structure    all       95% CI  structure       95% CI  pairs
  none                2.887      4.495  1.160  0.427-1.730      1.592  0.465-2.469     16
* as-inspected        5.486      7.068  1.620  0.429-2.547      1.939  0.467-3.084     16
  corrected           0.544      0.344  0.426  0.287-0.535      0.315  0.225-0.385     16
  static-scene floor    n/a        n/a  0.212          n/a      0.182          n/a      3
  Mean distance in metres from a future return to the nearest present one; lower is better.
  Structure leaves out the ground, whose rings travel with the sensor. The floor is the corrected
  distance while the car stands. Offset 1. 16 pairs, declared evidence. The worst pair is
  data/000001/lidar_roof/1616100003000.bin at offset 1 (5.96 m, 24.6 degrees). * marks the gated
  row.

Pose error
                ------- target error (m) --------  - mean of the mapping&apos;s error -
  convention     mean       95% CI    p95     max  translation (m)  rotation (deg)
  none          3.424  1.071-5.255  6.916  11.041            2.341            5.45
* as-inspected  3.848  1.072-6.007  8.135  12.892            2.341            7.71
  corrected     0.000  0.000-0.000  0.000   0.000            0.000            0.00
  How far the future is from where the dataset&apos;s poses put it, over pairs; lower is better. Offset
  1. 16 pairs, declared evidence. * marks the gated row.

Ray origins
           ------- origin error (m) -------
  scan      mean       95% CI    p95    max  pairs  over gate
  present  0.679  0.594-0.746  1.119  1.490     16         16
  future   0.679  0.594-0.746  1.119  1.490     16         16
  Metres from a ray origin to the sensor, carried as its scan&apos;s points were, over pairs. 16 pairs,
  declared evidence. Gate: 0.1 m.

error[future-misplaced]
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

FAIL on declared evidence: 16 pairs, 2 errors, 2 warnings. Not checked: the pipeline&apos;s code.
</system-out>
  </testsuite>
</testsuites>

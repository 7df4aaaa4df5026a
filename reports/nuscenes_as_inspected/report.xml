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
    <system-out>../sample_scans/nuscenes (nuscenes): measured 13 of 13 pairs in 2 sequences.

Future rays
  convention    candidates  sampled  valid  share       95% CI  pairs  starved
  none                7064     6144   5403  87.9%  85.4%-90.9%     13        0
* as-inspected        7064     6144      0   0.0%    0.0%-0.0%     13       13
  corrected           7064     6144   5382  87.6%  85.0%-90.7%     13        0
  Rays for each pair, mean over pairs. Share is valid over sampled. Offset 1. 13 pairs, declared
  evidence. The mask is endpoint, and the pipeline&apos;s row is as-inspected. * marks the gated row.

Distance to the present scan
                        worst pair (m)  -------------- mean over pairs (m) --------------
  convention            all  structure    all       95% CI  structure       95% CI  pairs
  none                0.480      0.622  1.001  0.443-1.480      1.444  0.511-2.244     13
* as-inspected         1666       1666   1661    1660-1662       1661    1660-1662     13
  corrected           0.356      0.284  0.480  0.324-0.613      0.354  0.241-0.452     13
  static-scene floor    n/a        n/a  0.229          n/a      0.183          n/a      2
  Mean distance in metres from a future return to the nearest present one; lower is better.
  Structure leaves out the ground, whose rings travel with the sensor. The floor is the corrected
  distance while the car stands. Offset 1. 13 pairs, declared evidence. The worst pair is
  samples/LIDAR_TOP/simulated__LIDAR_TOP__1533103601000000.pcd.bin at offset 1 (1.50 m, 0.1
  degrees). * marks the gated row.

Pose error
                ------- target error (m) -------  - mean of the mapping&apos;s error -
  convention     mean       95% CI    p95    max  translation (m)  rotation (deg)
  none          2.907  1.249-4.327  5.368  5.403            2.192            3.87
* as-inspected   1725    1722-1729   1730   1730             1726           62.03
  corrected     0.000  0.000-0.000  0.000  0.000            0.000            0.00
  How far the future is from where the dataset&apos;s poses put it, over pairs; lower is better. Offset
  1. 13 pairs, declared evidence. * marks the gated row.

Ray origins
           ------- origin error (m) -------
  scan      mean       95% CI    p95    max  pairs  over gate
  present  0.762  0.711-0.805  1.399  1.573     13         13
  future    2049    1947-2168   3475   3517     13         13
  Metres from a ray origin to the sensor, carried as its scan&apos;s points were, over pairs. 13 pairs,
  declared evidence. Gate: 0.1 m.

error[future-misplaced]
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

FAIL on declared evidence: 13 pairs, 2 errors. Not checked: the pipeline&apos;s code.
</system-out>
  </testsuite>
</testsuites>

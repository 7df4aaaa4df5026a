<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="4" failures="0" errors="0">
  <testsuite name="lidar-audit" tests="4" failures="0" errors="0">
    <testcase classname="lidar-audit.once.declared" name="rays"/>
    <testcase classname="lidar-audit.once.declared" name="distance"/>
    <testcase classname="lidar-audit.once.declared" name="origins"/>
    <testcase classname="lidar-audit.once.declared" name="evidence"/>
    <system-out>../sample_scans/once (once): measured 16 of 16 pairs in 2 sequences.

Future rays
  convention    candidates  sampled  valid  share       95% CI  pairs  starved
  none                8035     6144   5212  84.8%  83.2%-86.9%     16        0
  as-inspected        8035     6144   4916  80.0%  74.6%-86.9%     16        0
* corrected           8035     6144   5212  84.8%  83.3%-86.9%     16        0
  Rays for each pair, mean over pairs. Share is valid over sampled. Offset 1. 16 pairs, declared
  evidence. The mask is endpoint, and the pipeline&apos;s row is corrected. * marks the gated row.

Distance to the present scan
                        worst pair (m)  -------------- mean over pairs (m) --------------
  convention            all  structure    all       95% CI  structure       95% CI  pairs
  none                2.149      3.007  1.160  0.427-1.730      1.592  0.465-2.469     16
  as-inspected        3.051      3.537  1.620  0.429-2.547      1.939  0.467-3.084     16
* corrected           0.618      0.554  0.426  0.287-0.535      0.315  0.225-0.385     16
  static-scene floor    n/a        n/a  0.212          n/a      0.182          n/a      3
  Mean distance in metres from a future return to the nearest present one; lower is better.
  Structure leaves out the ground, whose rings travel with the sensor. The floor is the corrected
  distance while the car stands. Offset 1. 16 pairs, declared evidence. The worst pair is
  data/000001/lidar_roof/1616100001500.bin at offset 1 (3.00 m, 12.3 degrees). * marks the gated
  row.

Pose error
                ------- target error (m) --------  - mean of the mapping&apos;s error -
  convention     mean       95% CI    p95     max  translation (m)  rotation (deg)
  none          3.424  1.071-5.255  6.916  11.041            2.341            5.45
  as-inspected  3.848  1.072-6.007  8.135  12.892            2.341            7.71
* corrected     0.000  0.000-0.000  0.000   0.000            0.000            0.00
  How far the future is from where the dataset&apos;s poses put it, over pairs; lower is better. Offset
  1. 16 pairs, declared evidence. * marks the gated row.

Ray origins
           ------- origin error (m) -------
  scan      mean       95% CI    p95    max  pairs  over gate
  present  0.000  0.000-0.000  0.000  0.000     16          0
  future   0.000  0.000-0.000  0.000  0.000     16          0
  Metres from a ray origin to the sensor, carried as its scan&apos;s points were, over pairs. 16 pairs,
  declared evidence. Gate: 0.1 m.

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

PASS on declared evidence: 16 pairs, 2 warnings. Not checked: the pipeline&apos;s code.
</system-out>
  </testsuite>
</testsuites>

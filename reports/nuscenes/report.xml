<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="4" failures="0" errors="0">
  <testsuite name="lidar-audit" tests="4" failures="0" errors="0">
    <testcase classname="lidar-audit.nuscenes.declared" name="rays"/>
    <testcase classname="lidar-audit.nuscenes.declared" name="distance"/>
    <testcase classname="lidar-audit.nuscenes.declared" name="origins"/>
    <testcase classname="lidar-audit.nuscenes.declared" name="evidence"/>
    <system-out>../sample_scans/nuscenes (nuscenes): measured 13 of 13 pairs in 2 sequences.

Future rays
  convention    candidates  sampled  valid  share       95% CI  pairs  starved
  none                7064     6144   5403  87.9%  85.4%-90.9%     13        0
  as-inspected        7064     6144      0   0.0%    0.0%-0.0%     13       13
* corrected           7064     6144   5382  87.6%  85.0%-90.7%     13        0
  Rays for each pair, mean over pairs. Share is valid over sampled. Offset 1. 13 pairs, declared
  evidence. The mask is endpoint, and the pipeline&apos;s row is corrected. * marks the gated row.

Distance to the present scan
                        worst pair (m)  -------------- mean over pairs (m) --------------
  convention            all  structure    all       95% CI  structure       95% CI  pairs
  none                1.113      1.520  1.001  0.443-1.480      1.444  0.511-2.244     13
  as-inspected         1638       1638   1661    1660-1662       1661    1660-1662     13
* corrected           0.703      0.615  0.480  0.324-0.613      0.354  0.241-0.452     13
  static-scene floor    n/a        n/a  0.229          n/a      0.183          n/a      2
  Mean distance in metres from a future return to the nearest present one; lower is better.
  Structure leaves out the ground, whose rings travel with the sensor. The floor is the corrected
  distance while the car stands. Offset 1. 13 pairs, declared evidence. The worst pair is
  samples/LIDAR_TOP/simulated__LIDAR_TOP__1533100001000000.pcd.bin at offset 1 (3.00 m, 0.2
  degrees). * marks the gated row.

Pose error
                ------- target error (m) -------  - mean of the mapping&apos;s error -
  convention     mean       95% CI    p95    max  translation (m)  rotation (deg)
  none          2.907  1.249-4.327  5.368  5.403            2.192            3.87
  as-inspected   1725    1722-1729   1730   1730             1726           62.03
* corrected     0.000  0.000-0.000  0.000  0.000            0.000            0.00
  How far the future is from where the dataset&apos;s poses put it, over pairs; lower is better. Offset
  1. 13 pairs, declared evidence. * marks the gated row.

Ray origins
           ------- origin error (m) -------
  scan      mean       95% CI    p95    max  pairs  over gate
  present  0.000  0.000-0.000  0.000  0.000     13          0
  future   0.000  0.000-0.000  0.000  0.000     13          0
  Metres from a ray origin to the sensor, carried as its scan&apos;s points were, over pairs. 13 pairs,
  declared evidence. Gate: 0.1 m.

note[code-not-observed]
  This audits what the config says. The pipeline&apos;s code was not run.
  mend    To audit the code itself, record its samples and pass `--recording DIR`.

PASS on declared evidence: 13 pairs. Not checked: the pipeline&apos;s code.
</system-out>
  </testsuite>
</testsuites>

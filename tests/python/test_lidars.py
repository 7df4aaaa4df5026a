"""Ray origins on vehicles that have several lidars."""

import layouts
import lidar_audit
import numpy as np
import pandas
import pytest
from conftest import codes, finding, real
from pipeline import inv, moved, rigid
from scipy.spatial.transform import Rotation

WAYMO = [[1.43, 0, 2.184], [4.07, 0, 0.691], [3.245, 1.025, 0.981], [3.245, -1.025, 0.981]]
WAYMO += [[-1.154, 0, 0.466]]
ORIGIN_CODES = {"origin-misplaced", "origin-at-other-lidar"}


def argoverse(_):
    """The root; each scan's name, points, pose and lidar of each point; the lidars; and settings."""
    [log] = real("av2").glob("val/*")
    poses = pandas.read_feather(log / "city_SE3_egovehicle.feather").set_index("timestamp_ns")
    sensors = pandas.read_feather(log / "calibration/egovehicle_SE3_sensor.feather")
    position = ["tx_m", "ty_m", "tz_m"]
    scans = []
    for path in sorted(log.glob("sensors/lidar/*")):
        table, row = pandas.read_feather(path), poses.loc[int(path.stem)]
        pose = rigid(
            Rotation.from_quat([row.qx, row.qy, row.qz, row.qw]).as_matrix(), row[position]
        )
        points = table[["x", "y", "z"]].to_numpy(np.float32)
        scans.append((path.name, points, pose, table.laser_number.to_numpy() // 32))
    lidars = sensors.set_index("sensor_name").loc[["up_lidar", "down_lidar"], position]
    return real("av2"), scans, lidars.to_numpy(), {}


def waymo(root):
    drive = layouts.drive("simulated")[:2]
    layouts.waymo_openpcdet(root, drive)
    scans = []
    for index, scan in enumerate(drive):
        rows, pose = scan.seen_from(layouts.WAYMO_TOP, 3)
        counts = layouts.rows_of_each_lidar(rows)
        scans.append((f"{index:04}.npy", rows, pose, np.repeat(range(5), counts)))
    return root, scans, np.array(WAYMO), {}


def nuplan(root):
    drive = layouts.drive("simulated")[:2]
    layouts.openscene(root, drive)
    scans = []
    for index, scan in enumerate(drive):
        rows, pose = scan.seen_from(layouts.NUPLAN_TOP, 3)
        scans.append((layouts.token(index), rows, pose, np.arange(len(rows)) % 5))
    lidars = [[1.4, -0.02, 1.64], [2, -1, 1], [2, 1, 1], [-1, 0, 0.5], [4, 0, 0.5]]
    return root, scans, np.array(lidars), {"dataset.lidars": lidars}


@pytest.mark.parametrize("vehicle", [argoverse, waymo, nuplan])
def test_rays_are_judged_against_their_own_lidars(tmp_path, vehicle):
    root, (present, future), lidars, settings = vehicle(tmp_path / "data")
    mapping = inv(present[2]) @ future[2]
    kept = np.hypot(*(future[1] - lidars[0])[:, :2].T) >= 3
    seen_by = future[3][kept]

    def audit(origins):
        (tmp_path / "recording").mkdir(exist_ok=True)
        np.savez(
            tmp_path / "recording/0.npz",
            present_id=present[0],
            future_id=future[0],
            present_points=present[1],
            future_points=moved(future[1][kept], mapping),
            future_origins=moved(origins, mapping),
        )
        return lidar_audit.check(root, tmp_path / "recording", set=settings)

    def origin_codes(report):
        return [found.code for found in report.findings if found.code in ORIGIN_CODES]

    own = audit(lidars[seen_by])
    assert origin_codes(own) == [] and own.rows[-1]["future_origin_error_m"] < 0.001

    one_for_all = audit(lidars[:1])
    assert origin_codes(one_for_all) == ["origin-at-other-lidar"]
    assert "origin-at-other-lidar" in codes(one_for_all, "warning")
    message = finding(one_for_all, "origin-at-other-lidar").message
    assert f"{np.linalg.norm(lidars - lidars[0], axis=1).max():.3f} m" in message
    share = float(message.split("%")[0].split()[-1]) / 100
    assert share == pytest.approx(np.mean(seen_by > 0), abs=0.03)

    on_the_ground = audit(np.zeros((1, 3)))
    assert "origin-misplaced" in codes(on_the_ground)
    nearest = np.linalg.norm(lidars, axis=1).min()
    assert on_the_ground.rows[-1]["future_origin_error_m"] == pytest.approx(nearest, abs=0.001)


@pytest.mark.parametrize(
    ("layout", "position"), [(layouts.waymo_mmdet3d, "2.184"), (layouts.openscene, "1.64")]
)
def test_the_report_says_when_a_mounting_is_not_the_datasets_own(tmp_path, layout, position):
    layout(tmp_path, layouts.drive("simulated")[:2])
    assert position in finding(lidar_audit.check(tmp_path), "mounting-published").message
    stated = lidar_audit.check(tmp_path, set={"dataset.lidars": [[1.4, 0, 2]]})
    assert "mounting-published" not in codes(stated, "note")

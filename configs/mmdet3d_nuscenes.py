# The data half of an mmdetection3d 1.x training config, on the simulated nuScenes scans.
# Paths start at the top of the repository. lidar-audit reads this file and never runs it.

reach = 54.0
point_cloud_range = [-reach, -reach, -5.0, reach, reach, 3.0]

train_pipeline = [
    dict(type="LoadPointsFromFile", coord_type="LIDAR", load_dim=5, use_dim=5),
    dict(
        type="GlobalRotScaleTrans",
        rot_range=[-0.3925, 0.3925],
        scale_ratio_range=[0.95, 1.05],
        translation_std=[0.5] * 3,
    ),
    dict(
        type="RandomFlip3D",
        flip_ratio_bev_horizontal=0.5,
        flip_ratio_bev_vertical=0.5,
    ),
    dict(type="PointsRangeFilter", point_cloud_range=point_cloud_range),
    dict(type="Pack3DDetInputs", keys=["points"]),
]

train_dataloader = dict(
    batch_size=4,
    dataset=dict(
        type="CBGSDataset",
        dataset=dict(
            type="NuScenesDataset",
            data_root="sample_scans/nuscenes/",
            # A real config names its ann_file here. The simulated scans have only tables.
            metainfo=dict(version="v1.0-mini"),
            pipeline=train_pipeline,
        ),
    ),
)

# The data half of an OpenPCDet training config, on the simulated ONCE scans.
# In a fork, paths start at tools/. There is no such folder here, so they start at this file.

CLASS_NAMES: ['Car', 'Pedestrian', 'Cyclist']

DATA_CONFIG:
    DATASET: 'ONCEDataset'
    DATA_PATH: '../sample_scans/once'
    DATA_SPLIT: {'train': train, 'test': val}
    POINT_CLOUD_RANGE: [-75.2, -75.2, -5.0, 75.2, 75.2, 3.0]

    DATA_AUGMENTOR:
        DISABLE_AUG_LIST: ['gt_sampling']
        AUG_CONFIG_LIST:
            - NAME: gt_sampling
              SAMPLE_GROUPS: ['Car:2', 'Cyclist:2']

            - NAME: random_world_flip
              ALONG_AXIS_LIST: ['x', 'y']

            - NAME: random_world_rotation
              WORLD_ROT_ANGLE: [-0.785, 0.785]

            - NAME: random_world_scaling
              WORLD_SCALE_RANGE: [0.95, 1.05]

            - NAME: random_world_translation
              NOISE_TRANSLATE_STD: [0.5, 0.5, 0.5]

# Keys that a fork might add. follow_training.toml binds them.
MODEL:
    FUTURE_HEAD:
        NUM_RAYS: 4096
        FRAME_OFFSETS: [1, 2]

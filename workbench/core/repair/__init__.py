"""Audio inpainting. Finding damage is kept apart from filling it.

    damage      found by                    filled by
    clipping    `clipping`                  `shrinkage`, or `omp` as published
    clicks      `clicks`                    `click_removal`
    dropouts    `dropouts`                  `holes`
    a box       the user                    `boxes`
    lost band   `bands`                     `bands`

Damage is a table of `runs`, and the new samples are `patches`.
"""

"""The protocols' names, as `spotting eval` and TEST.PROTOCOLS take them."""

READING_PROTOCOLS = ("end-to-end", "word-spotting")
PHOTO_PROTOCOLS = ("detection", "deteval", *READING_PROTOCOLS)
VIDEO_PROTOCOLS = ("video-detection", "video-tracking", "video-spotting")

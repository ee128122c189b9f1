import pytest
from media import demo_frames


@pytest.mark.models
def test_a_frame_is_nearest_to_the_words_for_it(models):
    vector = models.look(demo_frames(31, 31.1)[0][0]).moment()
    bathroom, forest = models.embed_texts("image_text", ["a bathroom", "a forest"]) @ vector
    assert bathroom > forest + 0.03

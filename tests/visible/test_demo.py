import subprocess
import sys

WITHOUT_SCIKIT_IMAGE = """
import sys
sys.modules["skimage"] = None
from bonaface.faces.detectors import load_detector
from bonaface.faces.geometry import FaceImage
from bonaface.visible.demo import genuine_frame
from bonaface.visible.simulation import Simulator
frame = genuine_frame(0)
simulate = Simulator([FaceImage(frame, load_detector("haar")(frame)[0])], 28, 0, False)
print(sum(len(simulate(number)) for number in range(8)))
"""


def test_the_demo_and_the_simulations_read_no_photograph_of_scikit_image():
    assert subprocess.check_output([sys.executable, "-c", WITHOUT_SCIKIT_IMAGE], text=True) == "24\n"

import subprocess
import sys


def test_the_window_is_built_without_the_numerical_libraries():
    code = (
        "import sys; from workbench.gui.app.application import Window, create_application; "
        "application = create_application(); Window().shut_down(); "
        "print({'numba', 'scipy', 'onnxruntime', 'av'} & set(sys.modules))"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert loaded.strip() == "set()"

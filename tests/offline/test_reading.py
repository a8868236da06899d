import io
import os

import numpy as np
import pypdfium2 as pdfium
import pytest
from PIL import Image

from indexer.errors import DrawingError
from indexer.reading.archive import list_archive
from indexer.reading.drawings import open_drawing

MARK = np.full((60, 80), 255, np.uint8)
MARK[8:24, 8:48] = 0


def saved(image, form, **options):
    file = io.BytesIO()
    image.save(file, form, **options)
    return file.getvalue()


def dark(content, index=0):
    return open_drawing(content).page(index).grey < 128


@pytest.mark.parametrize(
    ("mode", "form"),
    [
        ("1", "PNG"),
        ("L", "PNG"),
        ("P", "PNG"),
        ("RGB", "PNG"),
        ("L", "JPEG"),
        ("CMYK", "JPEG"),
        ("1", "TIFF"),
        ("CMYK", "TIFF"),
        ("L", "BMP"),
    ],
)
def test_every_mode_gives_the_same_ink(mode, form):
    assert (dark(saved(Image.fromarray(MARK).convert(mode), form)) == (MARK == 0)).all()


def test_sixteen_bits_are_not_clipped():
    assert (dark(saved(Image.fromarray(MARK.astype(np.uint16) * 200 + 3000), "PNG")) == (MARK == 0)).all()


def test_black_ink_on_transparency_gets_white_paper():
    pixels = np.dstack([np.zeros_like(MARK)] * 3 + [255 - MARK])
    assert (dark(saved(Image.fromarray(pixels), "PNG")) == (MARK == 0)).all()


@pytest.mark.parametrize("form", ["JPEG", "TIFF"])
def test_orientation_is_applied(form):
    exif = Image.Exif()
    exif[0x0112] = 6
    assert (dark(saved(Image.fromarray(np.rot90(MARK)), form, exif=exif)) == (MARK == 0)).all()


def test_a_fax_gets_square_pixels_and_keeps_its_units():
    page = open_drawing(saved(Image.fromarray(MARK), "TIFF", dpi=(200, 100))).page(0)
    assert (page.grey.shape, page.zoom_x, page.zoom_y) == ((120, 80), 1, 2)


@pytest.mark.parametrize("form", ["TIFF", "PDF"])
def test_every_page_is_read(form):
    content = saved(Image.fromarray(MARK), form, save_all=True, append_images=[Image.fromarray(255 - MARK)])
    assert len(open_drawing(content)) == 2
    assert [round(dark(content, index).mean(), 1) for index in (0, 1)] == [0.1, 0.9]


def test_a_pdf_is_read_as_a_viewer_shows_it():
    document, turned = pdfium.PdfDocument(saved(Image.fromarray(MARK), "PDF")), io.BytesIO()
    document[0].set_rotation(90)
    document.save(turned)
    page = open_drawing(turned.getvalue()).page(0)
    rows, columns = np.nonzero(page.grey < 128)
    box = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]) / ([page.zoom_x, page.zoom_y] * 2)
    assert page.unit == "pt"
    assert box == pytest.approx([36, 8, 52, 48], abs=0.5)


@pytest.mark.parametrize("form", ["PNG", "JPEG", "TIFF", "PDF"])
def test_a_truncated_file_is_refused(form):
    content = saved(Image.fromarray(np.random.default_rng(0).integers(0, 256, (200, 200), np.uint8)), form)
    with pytest.raises(DrawingError, match="damaged"):
        dark(content[: len(content) // 2])


def test_a_page_past_the_limit_is_refused_before_rendering():
    document, huge = pdfium.PdfDocument.new(), io.BytesIO()
    document.new_page(14000, 14000)
    document.save(huge)
    with pytest.raises(DrawingError, match="past the limit"):
        dark(huge.getvalue())


def test_listing_follows_links_once_and_counts_other_files(tmp_path):
    (tmp_path / "sub dir").mkdir()
    for name in ("B.PNG", "sub dir/é.tif", "notes.txt", "._B.PNG", os.fsdecode(b"\xe9.pdf")):
        (tmp_path / name).touch()
    (tmp_path / "sub dir" / "loop").symlink_to(tmp_path)
    listing = list_archive(tmp_path)
    assert [name for name, _ in listing.drawings] == ["B.PNG", "\\xe9.pdf", "sub dir/é.tif"]
    assert listing.other_files == 2

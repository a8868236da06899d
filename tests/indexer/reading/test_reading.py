import io
import os
import struct
import subprocess
import sys
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageFile

from benchmarks.saved_forms import FORMS, saved
from benchmarks.sketches import WRITERS, grid_of_symbols
from indexer import extraction
from indexer.errors import DrawingError
from indexer.extraction import extract_drawing
from indexer.reading import colours, images, page
from indexer.reading.archive import list_archive
from indexer.reading.drawings import open_drawing
from indexer.strokes import bands
from indexer.strokes.ink import dark_on_light, find_ink

MARK = np.full((60, 80), 255, np.uint8)
MARK[8:24, 8:48] = 0
NOISE = np.random.default_rng(0).integers(0, 256, (200, 200), np.uint8)


def dark(content, index=0):
    return open_drawing(content).page(index).grey < 128


def bars(seed):
    rng = np.random.default_rng(seed)
    grey = np.full(2 * rng.integers(80, 120, 2), 255, np.uint8)
    for x, y, length, upright in rng.integers((5, 5, 10, 0), (50, 50, 25, 2), (4, 4)):
        grey[2 * y : 2 * (y + (length if upright else 4)), 2 * x : 2 * (x + (4 if upright else length))] = 0
    return grey


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=5)
@given(st.integers(0, 10_000))
def test_every_saved_form_gives_the_same_ink(form, seed):
    grey = bars(seed)
    ink = find_ink(dark_on_light(open_drawing(FORMS[form](grey)).page(0).grey))
    assert ink.shape == grey.shape
    assert ((ink > 0) != (grey == 0)).sum() <= 0.15 * (grey == 0).sum() * (form in ("fax", "stained paper")) + 8


@pytest.mark.parametrize("form", ["JPEG", "TIFF", "PNG", "WEBP"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    list(
        enumerate(
            [
                MARK,
                MARK[:, ::-1],
                MARK[::-1, ::-1],
                MARK[::-1],
                MARK.T,
                MARK.T[::-1],
                MARK.T[::-1, ::-1],
                MARK.T[:, ::-1],
            ],
            1,
        )
    ),
)
def test_orientation_is_applied(form, orientation, stored):
    exif = Image.Exif()
    exif[0x0112] = orientation
    assert (dark(saved(stored, form, exif=exif)) == (MARK == 0)).all()


def test_a_fax_gets_square_pixels_and_keeps_its_units():
    fax = open_drawing(saved(MARK, "TIFF", dpi=(200, 100))).page(0)
    assert (fax.grey.shape, fax.zoom_x, fax.zoom_y) == ((120, 80), 1, 2)


def test_a_highlighter_is_not_ink():
    rgb = np.full((200, 200, 3), 255, np.uint8)
    rgb[70:130, :, 2], rgb[99:102] = 0, 0
    assert (dark(saved(rgb)) == (rgb[..., 0] == 0)).all()


@pytest.mark.parametrize("form", ["TIFF", "PDF"])
def test_every_page_is_read(form):
    content = saved(MARK, form, save_all=True, append_images=[Image.fromarray(255 - MARK)])
    assert len(open_drawing(content)) == 2
    assert [round(dark(content, index).mean(), 1) for index in (0, 1)] == [0.1, 0.9]


def test_a_tiff_with_a_scanners_own_tags_is_read():
    assert (dark(saved(MARK > 0, "TIFF", compression="group4", tiffinfo={50123: "scanner"})) == (MARK == 0)).all()


def test_padding_in_a_jpeg_is_no_damage():
    for marker in (b"\xff\xd9", b"\xff\xdb"):
        assert (dark(saved(MARK, "JPEG").replace(marker, bytes(40) + marker)) == (MARK == 0)).all()


@pytest.mark.parametrize("form", ["PNG", "JPEG", "TIFF", "BMP", "WEBP", "JPEG2000", "PDF", "svg", "dxf"])
@given(st.floats(0.05, 0.95))
@settings(max_examples=8)
def test_a_truncated_file_is_refused(form, share):
    content = WRITERS[form](grid_of_symbols(1, 1)) if form in WRITERS else saved(NOISE, form)
    with pytest.raises(DrawingError, match="cut short"):
        dark(content[: int(len(content) * share)])


def test_a_tiff_that_lost_its_last_page_is_refused():
    content = saved(NOISE, "TIFF", compression="tiff_lzw", save_all=True, append_images=[Image.fromarray(NOISE)])
    with pytest.raises(DrawingError, match="cut short"):
        open_drawing(content[: len(content) * 3 // 4])


@pytest.mark.parametrize(("form", "options"), [("TIFF", {"compression": "group4"}), ("PNG", {}), ("JPEG", {})])
def test_a_hole_in_the_data_is_not_decoded_into_wrong_pixels(form, options):
    content = saved(NOISE > 128 if options else NOISE, form, **options)
    with pytest.raises(DrawingError, match="damaged"):
        dark(content[:2000] + (bytes(500) + content[2500:] if options else content[9000:]))


@pytest.mark.parametrize("form", WRITERS)
@given(st.integers(0, 10_000))
@settings(max_examples=15)
def test_any_damage_gives_a_page_or_a_reason(form, seed):
    content, rng = bytearray(WRITERS[form](grid_of_symbols(1, 1))), np.random.default_rng(seed)
    for at in rng.integers(0, len(content), 3):
        content[at] = rng.choice(list(b"0123456789-. x\n\0"))
    try:
        assert open_drawing(bytes(content)).page(0).grey.dtype == np.uint8
    except DrawingError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "empty"),
        (b"AC1032" + bytes(100), "DWG.*dwg2dxf"),
        (b"<html><body>Not found</body></html>", "<html>, not an SVG"),
        (b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        (b"Dear Sir", "not a PNG"),
    ],
)
def test_what_is_no_drawing_is_named(content, reason):
    with pytest.raises(DrawingError, match=reason):
        open_drawing(content)


def test_a_wrong_extension_does_not_matter(tmp_path):
    (tmp_path / "plan.DWG").write_bytes(saved(MARK))
    assert (dark(tmp_path / "plan.DWG") == (MARK == 0)).all()


def test_an_image_past_the_limit_is_refused_by_its_header():
    header = b"IHDR" + struct.pack(">II5B", 30_000, 30_000, 8, 0, 0, 0, 0)
    content = saved(MARK)
    with pytest.raises(DrawingError, match="30000 x 30000 pixels is past the limit"):
        dark(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])


@pytest.mark.parametrize(
    ("form", "options", "channels", "fits"),
    [
        ("BMP", {}, 1, True),
        ("BMP", {}, 3, True),
        ("BMP", {}, 4, False),
        ("WEBP", {"lossless": True}, 3, False),
        ("JPEG2000", {}, 3, False),
        ("JPEG2000", {"tile_size": (50, 50)}, 1, True),
    ],
)
def test_an_image_that_would_outgrow_a_worker_is_refused_before_it_is_decoded(
    form, options, channels, fits, monkeypatch
):
    Image.fromarray(np.full((200, 200, channels), 255, np.uint8).squeeze()).save(file := io.BytesIO(), form, **options)
    monkeypatch.setattr(images, "DECODING_MEMORY", 5.5 * 200**2)
    if fits:
        assert not dark(file.getvalue()).any()
    else:
        monkeypatch.setattr(ImageFile.ImageFile, "load", None)
        with pytest.raises(DrawingError, match=r"200 x 200 pixels take .* save it as a PNG"):
            dark(file.getvalue())


@pytest.mark.parametrize("form", ["TIFF", "PDF"])
def test_too_many_pages_are_refused(form, monkeypatch):
    monkeypatch.setattr(page, "MOST_PAGES", 2)
    with pytest.raises(DrawingError, match="limit of 2 pages"):
        open_drawing(saved(MARK, form, save_all=True, append_images=[Image.fromarray(MARK)] * 2))


def test_pillows_own_limit_is_left_alone():
    check = (
        "import PIL.Image as I; n = I.MAX_IMAGE_PIXELS; import indexer.reading.drawings; exit(n != I.MAX_IMAGE_PIXELS)"
    )
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


@pytest.mark.parametrize("form", WRITERS)
def test_a_page_in_bands_has_the_same_strokes(form, monkeypatch):
    content = WRITERS[form](grid_of_symbols(2, 4))
    [whole] = extract_drawing("", content)
    monkeypatch.setattr(bands, "LARGEST_WHOLE", 0)
    for module in (bands, colours):
        monkeypatch.setattr(module, "BAND_PIXELS", whole.sheet.width * (whole.sheet.height * 3 // 8))
    [banded] = extract_drawing("", content)
    assert len(banded.segments) == pytest.approx(len(whole.segments), abs=2)
    assert np.bitwise_count(banded.sheet.tiles).sum() == pytest.approx(
        np.bitwise_count(whole.sheet.tiles).sum(), rel=0.002
    )


def test_threads_may_read_every_format_at_once():
    contents = [write(grid_of_symbols(1, 1)) for write in WRITERS.values()]
    alone = [dark(content) for content in contents]
    with ThreadPoolExecutor(8) as threads:
        assert all(map(np.array_equal, threads.map(dark, contents * 4), alone * 4, strict=True))


def test_listing_follows_links_once_and_counts_other_files(tmp_path):
    (tmp_path / "sub dir").mkdir()
    for name in ("B.PNG", "sub dir/é.tif", "notes.txt", "._B.PNG", os.fsdecode(b"\xe9.pdf")):
        (tmp_path / name).touch()
    (tmp_path / "sub dir" / "loop").symlink_to(tmp_path)
    listing = list_archive(tmp_path)
    assert [name for name, _ in listing.drawings] == ["B.PNG", "\\xe9.pdf", "sub dir/é.tif"]
    assert listing.other_files == 2


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB"])
def test_a_bmp_is_never_decoded_whole(mode, monkeypatch):
    file, ink = io.BytesIO(), np.random.default_rng(0).random((50, 37)) < 0.2
    Image.fromarray(~ink).convert("RGB").convert(mode).save(file, "BMP")
    monkeypatch.setattr(colours, "BAND_PIXELS", 37 * 7)
    monkeypatch.setattr(ImageFile.ImageFile, "load", None)
    assert (dark(file.getvalue()) == ink).all()


def test_a_file_is_freed_before_its_last_page_is_analysed(monkeypatch):
    def note_memory(*_):
        return tracemalloc.get_traced_memory()[0]

    monkeypatch.setattr(extraction, "extract_page", note_memory)
    tracemalloc.start()
    [held] = extraction.extract_readable("", saved(np.zeros((2000, 2000, 3), np.uint8), "BMP"), False, False).pages
    tracemalloc.stop()
    assert held < 2 * 2000**2

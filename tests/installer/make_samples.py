"""Writes the self-test's sample files. It needs R and LibreOffice: `python -m tests.installer.make_samples`."""

import subprocess
import tempfile

import pandas as pd
import pyreadstat

from gui.self_test.files import GROUPS, LOCAL_TIME, SAMPLES, WEIGHTS


def main():
    path = (SAMPLES / "sample").with_suffix
    frame = pd.DataFrame({"weight": WEIGHTS, "arm": GROUPS})
    unaccented = frame.assign(arm=frame.arm.str.replace("é", "e"))
    frame.to_csv(path(".csv"), sep=";", decimal=",", encoding="cp1252", index=False)
    frame.to_excel(path(".xlsx"), index=False)
    pyreadstat.write_dta(frame, path(".dta"))
    pyreadstat.write_sav(frame, path(".sav"))
    pyreadstat.write_sav(frame, path(".zsav"), compress=True)
    pyreadstat.write_por(unaccented, path(".por"))
    pyreadstat.write_xport(unaccented, path(".xpt"))
    zoned = frame.assign(seen=pd.Timestamp(LOCAL_TIME, tz="Europe/Zurich"))
    zoned.to_parquet(path(".parquet"), compression="zstd", index=False)
    with tempfile.TemporaryDirectory() as profile:
        office = ["soffice", f"-env:UserInstallation=file://{profile}", "--headless", "--convert-to"]
        for suffix in ("xls", "ods"):
            subprocess.run([*office, suffix, "sample.xlsx"], cwd=SAMPLES, check=True)
    script = f"""sample <- read.csv2("sample.csv", fileEncoding = "cp1252")
        save(sample, file = "sample.rdata", compress = "bzip2")
        sample$seen <- as.POSIXct("{LOCAL_TIME}", tz = "Europe/Zurich")
        saveRDS(sample, "sample.rds", compress = "xz")"""
    subprocess.run(["env", "LC_ALL=C.UTF-8", "Rscript", "-e", script], cwd=SAMPLES, check=True)


if __name__ == "__main__":
    main()

/* Runs the bundled Python in this process: macOS gives the bundle's name, icon and opened files to no other.
 * It is built without an SDK, and uses nothing that Linux lacks, so that it can be tried there. */

typedef struct { const char *file; void *base; const char *symbol; void *address; } Dl_info;

int dladdr(const void *, Dl_info *);
char *realpath(const char *, char *);
char *strrchr(const char *, int);
void *Py_DecodeLocale(const char *, void *);
void Py_SetPythonHome(const void *);
int Py_BytesMain(int, char **);

int main(int count, char **given) {
    /* Python's home holds lib/libpython, wherever the bundle has been moved. */
    Dl_info python;
    dladdr((const void *)Py_BytesMain, &python);
    char *home = realpath(python.file, 0);
    *strrchr(home, '/') = 0;
    *strrchr(home, '/') = 0;
    /* On macOS this always decodes UTF-8, so it needs no locale. */
    Py_SetPythonHome(Py_DecodeLocale(home, 0));

    char *arguments[count + 3];
    arguments[0] = given[0];
    /* Ignore any other Python's settings, and write nothing in the bundle, which would break its seal. */
    arguments[1] = "-IBm";
    arguments[2] = "clinistat";
    for (int index = 1; index <= count; index++)
        arguments[index + 2] = given[index];
    return Py_BytesMain(count + 2, arguments);
}

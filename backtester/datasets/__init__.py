"""Files in, matches out: the reader, the downloader and the simulated league."""

from ifreward.cli import main

main(prog_name="ifreward")

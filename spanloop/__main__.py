from spanloop.cli import main

main(prog_name="spanloop")

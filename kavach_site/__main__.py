from kavach_site.cli import main

main()

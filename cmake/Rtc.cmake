# WebRTC, where usrsctp is found.
